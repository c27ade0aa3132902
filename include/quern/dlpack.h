/* Views a DLPack tensor as a quern_tensor. Optional: it needs DLPack's header, 0.6 or later. */
#ifndef QUERN_DLPACK_H
#define QUERN_DLPACK_H

#include <dlpack/dlpack.h>
#include <quern/quern.h>

#ifdef __cplusplus
extern "C" {
#endif

/* quern_from_dlpack() for bindings that have no DLTensor type. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
quern_status
quern_from_dlpack_pointer(const void *dltensor, const char *axes, quern_layout layout,
                          quern_tensor *tensor);

/* Describes the memory of a CPU tensor, which is neither copied nor kept alive.
 *
 * `axes` names the dimensions of dltensor->shape in order, each by one of the letters "nchw":
 * "nchw" for PyTorch, "nhwc" for TensorFlow, "hwc" for one picture. An absent n or c is 1.
 * A `layout` of 0 is found from the strides, so channels-last memory is QUERN_NHWC whatever the
 * order of its axes. Some shapes fit both layouts: give a destination the layout of its source.
 * DLPack knows no quantization: set scale and zero_point afterwards. */
static inline quern_status quern_from_dlpack(const DLTensor *dltensor, const char *axes,
                                             quern_layout layout, quern_tensor *tensor)
{
    return quern_from_dlpack_pointer(dltensor, axes, layout, tensor);
}

#ifdef __cplusplus
}
#endif

#endif
