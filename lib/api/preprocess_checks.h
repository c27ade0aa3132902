/* What the preprocessing calls refuse. */
#ifndef QUERN_API_PREPROCESS_CHECKS_H
#define QUERN_API_PREPROCESS_CHECKS_H

#include "tensor/view.h"

quern_status quern_check_preprocess_params(const quern_preprocess_params *params);
/* Checks the values of so many channels, and fills in their defaults. */
quern_status quern_settle_normalization(quern_preprocess_params *params, int64_t channels);
/* A negative `count` allows any. */
quern_status quern_check_batch(const struct view *batch, int64_t count);
quern_status quern_check_image(const struct view *image, const struct view *batch, int64_t n);

#endif
