#include "neighbours.h"

#include <math.h>

/* The two optimizations that need this are those of ONNX Runtime's x86 builds. */
#ifdef __x86_64__
static const bool on_x86 = true;
#else
static const bool on_x86 = false;
#endif

/* ---- The blocked layout (NCHWc) ---- */

/* How many nodes to look through for a convolution: enough for a normalization, an activation of
 * two nodes and a sum. */
enum { REACH = 4 };

static const char *const makes_blocks[] = {"Conv", "MaxPool", "AveragePool", "GlobalMaxPool",
                                           "GlobalAveragePool"};
static const char *const keeps_blocks[] = {"Add",       "BatchNormalization",
                                           "Clip",      "Concat",
                                           "Gelu",      "HardSigmoid",
                                           "HardSwish", "LeakyRelu",
                                           "Mul",       "Relu",
                                           "Resize",    "Sigmoid",
                                           "Sum",       "Tanh"};

static bool node_is_any(const OrtNode *node, const char *const *op_types, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (node_is(node, op_types[i]))
            return true;
    }
    return false;
}

static bool comes_in_blocks(const OrtValueInfo *value, int reach)
{
    const OrtNode *node = value_producer(value);
    if (node_is_any(node, makes_blocks, COUNT(makes_blocks)))
        return true;
    return reach && node_is_any(node, keeps_blocks, COUNT(keeps_blocks)) &&
           (comes_in_blocks(node_input(node, 0), reach - 1) ||
            comes_in_blocks(node_input(node, 1), reach - 1));
}

static bool is_read_in_blocks(const OrtValueInfo *value, int reach)
{
    const OrtNode *node;
    for (size_t i = 0; (node = value_consumer(value, i)); i++) {
        if (node_is_any(node, makes_blocks, COUNT(makes_blocks)) ||
            (reach && node_is_any(node, keeps_blocks, COUNT(keeps_blocks)) &&
             is_read_in_blocks(node_output(node), reach - 1)))
            return true;
    }
    return false;
}

static bool has_blocked_kernel(const quern_resize_params *params)
{
    if (params->filter == QUERN_NEAREST)
        return params->coords == QUERN_ASYMMETRIC && params->nearest_mode == QUERN_NEAREST_FLOOR;
    return params->filter == QUERN_BILINEAR &&
           (params->coords == QUERN_ASYMMETRIC || params->coords == QUERN_ALIGN_CORNERS ||
            params->coords == QUERN_HALF_PIXEL);
}

static bool has_whole_constant_factors(const OrtNode *node, const struct declared *x)
{
    struct array scales = value_constant(node_input(node, INPUT_SCALES));
    struct array sizes = value_constant(node_input(node, INPUT_SIZES));
    if (scales.count >= 2) {
        const float *factors = (const float *)scales.data + scales.count - 2;
        return factors[0] == floorf(factors[0]) && factors[1] == floorf(factors[1]);
    }
    if (sizes.count < 2 || x->dims[2] < 1 || x->dims[3] < 1)
        return false;
    const int64_t *sides = (const int64_t *)sizes.data + sizes.count - 2;
    return sides[0] % x->dims[2] == 0 && sides[1] % x->dims[3] == 0;
}

static bool stays_in_blocks(const OrtNode *node, const struct resize *resize)
{
    const OrtValueInfo *input = node_input(node, INPUT_X);
    struct declared x = value_declared(input);
    bool is_float = resize->dtype == QUERN_F32 || resize->dtype == QUERN_F16;
    return on_x86 && is_float && x.rank == 4 && (x.dims[1] == UNKNOWN || x.dims[1] % 4 == 0) &&
           has_blocked_kernel(&resize->params) && has_whole_constant_factors(node, &x) &&
           comes_in_blocks(input, REACH) && is_read_in_blocks(node_output(node), REACH);
}

/* ---- Quantization ---- */

/* The CPU provider's quantized kernels want uint8, which it gets by converting QuantizeLinear and
 * DequantizeLinear in pairs. A node beside half a pair would run in floats. */
static bool splits_int8_pair(const struct group *group, const struct resize *resize)
{
    return on_x86 && resize->dtype == QUERN_I8 && resize->src.scale > 0 &&
           (node_is(value_producer(group_input(group, INPUT_X)), "QuantizeLinear") ||
            node_is(value_consumer(node_output(group->after), 0), "DequantizeLinear"));
}

static bool is_between_quantizers(const OrtNode *node)
{
    return node_is(value_producer(node_input(node, INPUT_X)), "DequantizeLinear") &&
           node_is(value_consumer(node_output(node), 0), "QuantizeLinear");
}

const char *neighbours_object(const struct group *group, const struct resize *resize)
{
    if (group->before)
        return splits_int8_pair(group, resize) ? "it would split a pair of int8 quantizers" : NULL;
    if (stays_in_blocks(group->resize, resize))
        return "between convolutions, the CPU provider keeps a blocked layout";
    /* Nearest gains too little to pay for conversions. */
    if (resize->params.filter != QUERN_NEAREST)
        return NULL;
    if (is_between_quantizers(group->resize))
        return "the CPU provider can drop the quantizers around it";
    if (resize->dtype == QUERN_F16 && value_consumer(node_output(group->resize), 0))
        return "the CPU provider computes the next node in float, and would convert for it";
    return NULL;
}
