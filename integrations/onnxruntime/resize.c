#include "resize.h"

#include <float.h>
#include <math.h>

/* The opsets that changed Resize. 10 has other inputs, and does not define its positions. */
enum { FIRST_OPSET = 11, LAST_OPSET = 19 };

/* An attribute's words, indexed by what they stand for. */
static const char *const modes[] = {
    [QUERN_NEAREST] = "nearest", [QUERN_BILINEAR] = "linear", [QUERN_BICUBIC] = "cubic"};
static const char *const coordinate_modes[] = {
    [QUERN_HALF_PIXEL] = "half_pixel",
    [QUERN_ALIGN_CORNERS] = "align_corners",
    [QUERN_ASYMMETRIC] = "asymmetric",
    [QUERN_HALF_PIXEL_SYMMETRIC] = "half_pixel_symmetric",
    [QUERN_PYTORCH_HALF_PIXEL] = "pytorch_half_pixel",
    [QUERN_TF_CROP_AND_RESIZE] = "tf_crop_and_resize",
};
static const char *const nearest_modes[] = {
    [QUERN_NEAREST_ROUND_PREFER_FLOOR] = "round_prefer_floor",
    [QUERN_NEAREST_ROUND_PREFER_CEIL] = "round_prefer_ceil",
    [QUERN_NEAREST_FLOOR] = "floor",
    [QUERN_NEAREST_CEIL] = "ceil",
};
static const char *const policies[] = {
    [STRETCH] = "stretch", [NOT_LARGER] = "not_larger", [NOT_SMALLER] = "not_smaller"};

struct reader {
    const OrtNode *node;
    bool failed;
};

/* Gives the bytes read: none if the node lacks the attribute, and then `data` keeps its default. */
static size_t read_attribute(struct reader *reader, const char *name, OrtOpAttrType type,
                             void *data, size_t capacity)
{
    const OrtOpAttr *attribute = NULL;
    size_t bytes = 0;
    if (!ort_ok(ort->Node_GetAttributeByName(reader->node, name, &attribute)) || !attribute)
        return 0;
    if (ort_ok(ort->ReadOpAttr(attribute, type, data, capacity, &bytes)))
        return bytes;
    reader->failed = true;
    return 0;
}

static bool read_flag(struct reader *reader, const char *name)
{
    int64_t value = 0;
    read_attribute(reader, name, ORT_OP_ATTR_INT, &value, sizeof value);
    return value != 0;
}

static float read_float(struct reader *reader, const char *name, float value)
{
    read_attribute(reader, name, ORT_OP_ATTR_FLOAT, &value, sizeof value);
    return value;
}

static int read_word(struct reader *reader, const char *name, const char *const *words,
                     size_t count, int usual)
{
    char word[32] = "";
    if (!read_attribute(reader, name, ORT_OP_ATTR_STRING, word, sizeof word - 1))
        return usual;
    for (size_t i = 0; i < count; i++) {
        if (words[i] && !strcmp(words[i], word))
            return (int)i;
    }
    reader->failed = true;
    return usual;
}

/* Only the attributes that the mode uses are kept. */
static void read_params(struct reader *reader, quern_resize_params *params)
{
    params->compat = QUERN_COMPAT_ONNX;
    params->filter = read_word(reader, "mode", modes, COUNT(modes), QUERN_NEAREST);
    params->coords = read_word(reader, "coordinate_transformation_mode", coordinate_modes,
                               COUNT(coordinate_modes), QUERN_HALF_PIXEL);
    if (params->coords == QUERN_TF_CROP_AND_RESIZE)
        params->border_value = read_float(reader, "extrapolation_value", 0);
    params->antialias = read_flag(reader, "antialias");
    if (params->filter == QUERN_NEAREST) {
        params->nearest_mode = read_word(reader, "nearest_mode", nearest_modes,
                                         COUNT(nearest_modes), QUERN_NEAREST_ROUND_PREFER_FLOOR);
        reader->failed |= params->antialias;
        return;
    }
    params->exclude_outside = read_flag(reader, "exclude_outside");
    if (params->filter == QUERN_BICUBIC) {
        float a = read_float(reader, "cubic_coeff_a", -0.75f);
        params->cubic_coeff_a = a == 0 ? FLT_MIN : a;
    }
}

static bool read_attributes(const OrtNode *node, struct resize *resize)
{
    struct reader reader = {node, false};
    read_params(&reader, &resize->params);
    resize->policy =
        read_word(&reader, "keep_aspect_ratio_policy", policies, COUNT(policies), STRETCH);
    resize->axis_count =
        read_attribute(&reader, "axes", ORT_OP_ATTR_INTS, resize->axes, sizeof resize->axes) /
        sizeof *resize->axes;
    return !reader.failed;
}

static quern_dtype dtype_of(const OrtValueInfo *value)
{
    switch (value_declared(value).type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return QUERN_F32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16: return QUERN_F16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8: return QUERN_U8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8: return QUERN_I8;
    default: return 0;
    }
}

/* Of a QuantizeLinear or a DequantizeLinear, whose inputs are alike. */
static bool read_quantization(const OrtNode *node, quern_dtype dtype, struct quantization *result)
{
    struct array scale = value_constant(node_input(node, 1));
    if (scale.count != 1 || scale.type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
        return false;
    memcpy(&result->scale, scale.data, sizeof result->scale);
    if (node_input(node, 2)) {
        struct array zero = value_constant(node_input(node, 2));
        if (zero.count != 1)
            return false;
        result->zero_point =
            dtype == QUERN_U8 ? *(const uint8_t *)zero.data : *(const int8_t *)zero.data;
    }
    return isnormal(result->scale) && result->scale > 0;
}

static bool read_quantizers(const struct group *group, struct resize *resize)
{
    if ((resize->dtype != QUERN_U8 && resize->dtype != QUERN_I8) ||
        dtype_of(node_output(group->after)) != resize->dtype ||
        dtype_of(node_output(group->resize)) != QUERN_F32 ||
        !read_quantization(group->before, resize->dtype, &resize->src) ||
        !read_quantization(group->after, resize->dtype, &resize->dst))
        return false;
    double *border = &resize->params.border_value;
    if (resize->params.coords == QUERN_TF_CROP_AND_RESIZE)
        *border = *border / resize->src.scale + resize->src.zero_point;
    return true;
}

int listed_axes(const struct resize *resize, int rank, int listed[MAX_RANK])
{
    int count = resize->axis_count ? (int)resize->axis_count : rank;
    unsigned seen = 0;
    for (int i = 0; i < count; i++) {
        int64_t axis = resize->axis_count ? resize->axes[i] : i;
        if (axis < -rank || axis >= rank)
            return UNKNOWN;
        listed[i] = (int)(axis < 0 ? axis + rank : axis);
        if (seen >> listed[i] & 1)
            return UNKNOWN;
        seen |= 1u << listed[i];
    }
    return count;
}

static size_t read_permutation(const OrtNode *node, int64_t permutation[MAX_RANK])
{
    return read_attribute(&(struct reader){node, false}, "perm", ORT_OP_ATTR_INTS, permutation,
                          MAX_RANK * sizeof *permutation) /
           sizeof *permutation;
}

/* Where the second undoes the first, all that is left of them is other `axes`. A roi would need its
 * order changed too, since it may cover axes that are not listed. */
static bool read_transposes(const struct group *group, struct resize *resize)
{
    int64_t there[MAX_RANK], back[MAX_RANK];
    int rank = (int)read_permutation(group->before, there);
    if (!rank || (int)read_permutation(group->after, back) != rank ||
        (resize->params.coords == QUERN_TF_CROP_AND_RESIZE && resize->axis_count))
        return false;
    for (int i = 0; i < rank; i++) {
        if (back[i] < 0 || back[i] >= rank || there[back[i]] != i)
            return false;
    }
    int listed[MAX_RANK];
    int count = listed_axes(resize, rank, listed);
    if (count == UNKNOWN)
        return false;
    for (int i = 0; i < count; i++)
        resize->axes[i] = there[listed[i]];
    resize->axis_count = (size_t)count;
    return true;
}

const OrtValueInfo *group_input(const struct group *group, enum input input)
{
    return node_input(input == INPUT_X && group->before ? group->before : group->resize, input);
}

const char *resize_read(const struct group *group, struct resize *resize)
{
    memset(resize, 0, sizeof *resize);
    int opset = 0;
    if (!ort_ok(ort->Node_GetSinceVersion(group->resize, &opset)) || opset < FIRST_OPSET ||
        opset > LAST_OPSET)
        return "Quern does not know its opset's Resize";
    if (!read_attributes(group->resize, resize))
        return "Quern does not know an attribute's value";
    resize->dtype = dtype_of(group_input(group, INPUT_X));
    if (!resize->dtype)
        return "its type is not float, float16, uint8 or int8";
    const OrtValueInfo *roi = group_input(group, INPUT_ROI);
    if (resize->params.coords == QUERN_TF_CROP_AND_RESIZE && roi && dtype_of(roi) != QUERN_F32)
        return "its roi is not float";
    if (node_is(group->before, "Transpose"))
        return read_transposes(group, resize) ? NULL : "the Transposes around it do not cancel";
    if (group->before && !read_quantizers(group, resize))
        return "its quantization is not one constant scale and zero point on each side";
    return NULL;
}
