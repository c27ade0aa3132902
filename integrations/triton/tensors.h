/* The `input` and `output` of a model's configuration. */
#ifndef QUERN_TRITON_TENSORS_H
#define QUERN_TRITON_TENSORS_H

#include "model.h"

/* Each fills its part of the model. If it may complete the configuration, it declares what is
 * missing. The settings are read between these two and declare_outputs, which needs them. */
triton_error *read_input(struct model *model, bool may_complete, struct dims *dims);
triton_error *read_outputs(struct model *model, quern_dtype *dtype);
/* Checks the declared dims against those that the settings give. */
triton_error *declare_outputs(struct model *model, bool may_complete);

#endif
