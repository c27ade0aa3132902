/* Behind quern/dlpack.h. DLPack's binary layout is restated, so that the library builds without
 * its header; the tests go through the real one. */
#include <inttypes.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "tensor/view.h"

__attribute__((visibility("default"))) quern_status quern_from_dlpack_pointer(const void *dltensor,
                                                                              const char *axes,
                                                                              quern_layout layout,
                                                                              quern_tensor *tensor);

struct dltensor {
    char *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
};

enum { DL_CPU = 1, DL_CUDA_HOST = 3, DL_ROCM_HOST = 11 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4 };

static const char AXIS_LETTERS[] = "nchw";
enum { N, C, H, W, AXES };

struct axis {
    int index; /* in the DLTensor's shape; -1 if absent */
    int64_t size;
    int64_t stride; /* in elements; 0 if it is never stepped over */
};

static quern_status check_device(const struct dltensor *dl)
{
    if (dl->device_type != DL_CPU && dl->device_type != DL_CUDA_HOST &&
        dl->device_type != DL_ROCM_HOST)
        return FAIL(QUERN_UNSUPPORTED,
                    "dltensor.device.device_type is %d; it must be kDLCPU (1), or pinned host "
                    "memory (3 or 11)",
                    dl->device_type);
    return QUERN_OK;
}

static quern_status read_dtype(const struct dltensor *dl, quern_dtype *dtype)
{
    static const uint8_t codes[] = {
        [QUERN_U8] = DL_UINT,     [QUERN_U16] = DL_UINT,  [QUERN_I8] = DL_INT,
        [QUERN_I16] = DL_INT,     [QUERN_I32] = DL_INT,   [QUERN_I64] = DL_INT,
        [QUERN_F16] = DL_FLOAT,   [QUERN_F32] = DL_FLOAT, [QUERN_F64] = DL_FLOAT,
        [QUERN_BF16] = DL_BFLOAT,
    };
    for (*dtype = QUERN_F32; *dtype < COUNT_OF(codes); ++*dtype) {
        if (dl->code == codes[*dtype] && dl->bits == 8 * quern_dtype_info(*dtype)->size &&
            dl->lanes == 1)
            return QUERN_OK;
    }
    return FAIL(QUERN_UNSUPPORTED,
                "dltensor.dtype is code %d, bits %d, lanes %d; it must be one lane of u8, u16, "
                "i8, i16, i32, i64, f16, bf16, f32 or f64",
                dl->code, dl->bits, dl->lanes);
}

static quern_status read_order(const char *letters, int ndim, struct axis axes[AXES])
{
    for (int i = 0; i < AXES; i++)
        axes[i] = (struct axis){.index = -1, .size = 1};
    int count = 0;
    for (; letters[count]; count++) {
        const char *letter = strchr(AXIS_LETTERS, letters[count]);
        if (!letter || axes[letter - AXIS_LETTERS].index >= 0)
            break;
        axes[letter - AXIS_LETTERS].index = count;
    }
    if (letters[count] || axes[H].index < 0 || axes[W].index < 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "axes is \"%.16s\"; it must hold h and w, and may hold n and c, each once",
                    letters);
    if (count != ndim)
        return FAIL(QUERN_INVALID_ARGUMENT, "dltensor.ndim is %d; for axes \"%s\" it must be %d",
                    ndim, letters, count);
    return QUERN_OK;
}

static int64_t stride_at(const struct dltensor *dl, int index)
{
    if (dl->strides)
        return dl->strides[index];
    int64_t dense = 1;
    for (int inner = index + 1; inner < dl->ndim; inner++)
        dense = saturating_mul(dense, max64(dl->shape[inner], 1));
    return dense;
}

static quern_status read_axes(const struct dltensor *dl, struct axis axes[AXES])
{
    if (!dl->shape)
        return FAIL(QUERN_INVALID_ARGUMENT, "dltensor.shape is NULL; it must point to the sizes");
    bool empty = false;
    for (int i = 0; i < AXES; i++) {
        if (axes[i].index >= 0)
            axes[i].size = dl->shape[axes[i].index];
        empty |= axes[i].size < 1;
    }
    /* Frameworks put anything, 0 included, in the stride of an axis that is never stepped over. */
    for (int i = 0; i < AXES && !empty; i++) {
        if (axes[i].size == 1)
            continue;
        axes[i].stride = stride_at(dl, axes[i].index);
        if (axes[i].stride < 1)
            return FAIL(QUERN_UNSUPPORTED,
                        "dltensor.strides[%d] (axis %c) is %" PRId64
                        "; it must be positive, so a %s view needs a copy",
                        axes[i].index, AXIS_LETTERS[i], axes[i].stride,
                        axes[i].stride ? "flipped" : "broadcast");
    }
    return QUERN_OK;
}

static quern_layout likeliest_layout(const struct axis axes[AXES])
{
    if (axes[C].stride > 1 || axes[W].stride > 1)
        return axes[C].stride > 1 ? QUERN_NCHW : QUERN_NHWC;
    /* Both fit. Adjacent channels are telling unless there is just one pixel. */
    bool channels_last = axes[C].stride == 1 && axes[H].stride > 1;
    return channels_last || axes[C].index > axes[W].index ? QUERN_NHWC : QUERN_NCHW;
}

static quern_status check_layout(const struct axis axes[AXES], quern_layout layout)
{
    if (axes[C].stride > 1 && axes[W].stride > 1)
        return FAIL(QUERN_UNSUPPORTED,
                    "dltensor.strides are %" PRId64 " for axis c and %" PRId64
                    " for axis w; one of them must be 1",
                    axes[C].stride, axes[W].stride);
    if (layout != QUERN_NCHW && layout != QUERN_NHWC)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "layout is %d; it must be 0, QUERN_NCHW (1) or QUERN_NHWC (2)", (int)layout);
    int inner = layout == QUERN_NCHW ? W : C;
    if (axes[inner].stride > 1)
        return FAIL(QUERN_UNSUPPORTED,
                    "dltensor.strides[%d] (axis %c) is %" PRId64 "; for %s it must be 1",
                    axes[inner].index, AXIS_LETTERS[inner], axes[inner].stride,
                    layout == QUERN_NCHW ? "QUERN_NCHW" : "QUERN_NHWC");
    return QUERN_OK;
}

/* Saturates at a multiple of every element size, which the check of the span then refuses. */
static int64_t stride_bytes(const struct axis *axis, quern_dtype dtype)
{
    return min64(saturating_mul(axis->stride, quern_dtype_info(dtype)->size), INT64_MAX - 7);
}

quern_status quern_from_dlpack_pointer(const void *dltensor, const char *axes, quern_layout layout,
                                       quern_tensor *tensor)
{
    if (!dltensor || !axes || !tensor)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must be given",
                    !dltensor ? "dltensor" : (!axes ? "axes" : "tensor"));
    struct dltensor dl;
    memcpy(&dl, dltensor, sizeof dl);
    quern_dtype dtype = QUERN_F32;
    struct axis axis[AXES];
    TRY(check_device(&dl));
    TRY(read_dtype(&dl, &dtype));
    TRY(read_order(axes, dl.ndim, axis));
    TRY(read_axes(&dl, axis));
    layout = layout ? layout : likeliest_layout(axis);
    TRY(check_layout(axis, layout));

    quern_tensor result = {
        .data = dl.data ? dl.data + dl.byte_offset : NULL,
        .dtype = dtype,
        .layout = layout,
        .n = axis[N].size,
        .c = axis[C].size,
        .h = axis[H].size,
        .w = axis[W].size,
        .image_stride = stride_bytes(&axis[N], dtype),
        .plane_stride = layout == QUERN_NCHW ? stride_bytes(&axis[C], dtype) : 0,
        .row_stride = stride_bytes(&axis[H], dtype),
        .pixel_stride = layout == QUERN_NHWC ? stride_bytes(&axis[W], dtype) : 0,
    };
    struct view checked;
    TRY(quern_view_of(&result, "dltensor", SOURCE, &checked));
    *tensor = result;
    return QUERN_OK;
}
