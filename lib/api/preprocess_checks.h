/* What the preprocessing calls refuse. */
#ifndef QUERN_API_PREPROCESS_CHECKS_H
#define QUERN_API_PREPROCESS_CHECKS_H

#include "tensor/view.h"

/* Checks what can be checked without a tensor, and fills in the defaults. */
quern_status quern_settle_preprocess_params(quern_preprocess_params *params);

/* The rest take settled parameters. */
quern_status quern_check_output(const quern_preprocess_params *params, const struct view *dst);
quern_status quern_check_image(const quern_preprocess_params *params, const struct view *image,
                               const struct view *dst);

#endif
