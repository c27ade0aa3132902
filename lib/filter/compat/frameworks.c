#include "filter/compat/compat.h"

const struct framework *quern_framework(quern_compat compat)
{
    static const struct framework *const frameworks[COMPAT_COUNT] = {
        [QUERN_COMPAT_NONE] = &quern_own,
        [QUERN_COMPAT_PYTORCH] = &quern_pytorch,
        [QUERN_COMPAT_PYTORCH_QUANTIZED] = &quern_pytorch_quantized,
        [QUERN_COMPAT_TENSORFLOW] = &quern_tensorflow,
        [QUERN_COMPAT_TFLITE] = &quern_tflite,
        [QUERN_COMPAT_ONE] = &quern_one,
        [QUERN_COMPAT_ACL] = &quern_acl,
        [QUERN_COMPAT_PILLOW_12] = &quern_pillow_12,
        [QUERN_COMPAT_OPENCV] = &quern_opencv,
        [QUERN_COMPAT_PILLOW_13] = &quern_pillow_13,
        [QUERN_COMPAT_ONNX] = &quern_onnx,
    };
    return frameworks[compat];
}
