/* The definition of each blend, which every vector kernel must equal bit for bit. */
#include "simd/two_tap/two_tap.h"

#include <math.h>
#include <string.h>

#include "base/dtype.h"

/* One output: a b in the upper row and c d in the lower, and the weights of each axis. */
struct quad {
    double a, b, c, d;
    union weight x, y;
    int64_t channel;
    const struct sweep *sweep;
};

typedef double blend_fn(const struct quad *q);

static int64_t dot(double a, double b, int64_t a_weight, int64_t b_weight)
{
    return (int64_t)a * a_weight + (int64_t)b * b_weight;
}

static int64_t lerp_q15(int64_t a, int64_t b, int16_t negated_weight)
{
    return a + (((a - b) * negated_weight + (1 << 14)) >> 15);
}

static double blend_q6(const struct quad *q)
{
    int64_t upper = lerp_q15((int64_t)q->a * 64, (int64_t)q->b * 64, q->x.i16[0]);
    int64_t lower = lerp_q15((int64_t)q->c * 64, (int64_t)q->d * 64, q->x.i16[0]);
    return (double)((lerp_q15(upper, lower, q->y.i16[0]) + 32) >> 6);
}

static double blend_dyadic(const struct quad *q)
{
    int64_t upper = dot(q->a, q->b, q->x.u8[0], q->x.u8[1]);
    int64_t lower = dot(q->c, q->d, q->x.u8[0], q->x.u8[1]);
    double value = (double)lerp_q15(upper, lower, q->y.i16[0]) / 64;
    int32_t zero = q->sweep->constants->to.zero_point;
    switch (q->sweep->columns->blend) {
    case BLEND_DYADIC_DOWN: return floor(value);
    case BLEND_DYADIC_EVEN: return rint(value - zero) + zero;
    case BLEND_DYADIC_AWAY: return round(value);
    default: return floor(value + 0.5);
    }
}

/* TensorFlow's divisions go toward zero. */
static double finish_tensorflow(int64_t upper, int64_t lower, int64_t weight, int64_t one)
{
    int64_t value = (upper + (lower - upper) / one * weight + one / 2) / one;
    return (double)value;
}

static double blend_q7(const struct quad *q)
{
    return finish_tensorflow(dot(q->a, q->b, q->x.u8[0], q->x.u8[1]),
                             dot(q->c, q->d, q->x.u8[0], q->x.u8[1]), q->y.i16[0], 128);
}

static double blend_q30(const struct quad *q)
{
    const int64_t one = 1 << 30;
    return finish_tensorflow(dot((float)q->a, (float)q->b, one - q->x.i64, q->x.i64),
                             dot((float)q->c, (float)q->d, one - q->x.i64, q->x.i64), q->y.i64,
                             one);
}

static double blend_q10(const struct quad *q)
{
    int64_t sum = dot(q->a, q->b, q->x.i16[0], q->x.i16[1]) * q->y.i16[0] +
                  dot(q->c, q->d, q->x.i16[0], q->x.i16[1]) * q->y.i16[1];
    return (double)((sum + (1 << 19) - (sum < 0)) >> 20);
}

static double blend_q11(const struct quad *q)
{
    int64_t upper = dot(q->a, q->b, q->x.i16[0], q->x.i16[1]) >> 4;
    int64_t lower = dot(q->c, q->d, q->x.i16[0], q->x.i16[1]) >> 4;
    return (double)(((upper * q->y.i16[0] >> 16) + (lower * q->y.i16[1] >> 16) + 2) >> 2);
}

static double blend_halve(const struct quad *q)
{
    double mean = (q->a + q->b + q->c + q->d) / 4;
    return q->x.i16[0] && q->y.i16[0] ? round(mean) : rint(mean);
}

static float lerp_fused(float a, float b, const union weight *w)
{
    return fmaf(w->f32[0], b, w->f32[1] * a);
}

static float lerp_unfused(float a, float b, const union weight *w)
{
    return w->f32[1] * a + w->f32[0] * b;
}

static double blend_float(const struct quad *q)
{
    return lerp_fused(lerp_fused((float)q->a, (float)q->b, &q->x),
                      lerp_fused((float)q->c, (float)q->d, &q->x), &q->y);
}

static double blend_float_levels(const struct quad *q)
{
    const struct blend_constants *k = q->sweep->constants;
    float value = lerp_unfused(lerp_unfused((float)q->a, (float)q->b, &q->x),
                               lerp_unfused((float)q->c, (float)q->d, &q->x), &q->y);
    return rintf((value - (float)k->from.zero_point) * (float)k->gain) + (float)k->to.zero_point;
}

static double blend_float64(const struct quad *q)
{
    const struct blend_constants *k = q->sweep->constants;
    double upper = (q->a - k->from.zero_point) + (q->b - q->a) * q->x.f64;
    double lower = (q->c - k->from.zero_point) + (q->d - q->c) * q->x.f64;
    return rint((upper + (lower - upper) * q->y.f64) * k->gain + k->to.zero_point);
}

static double blend_corners_up(const struct quad *q)
{
    const float *x = q->x.f32;
    const float *y = q->y.f32;
    return truncf((float)q->a * y[1] * x[1] + (float)q->c * y[0] * x[1] +
                  (float)q->b * y[1] * x[0] + (float)q->d * y[0] * x[0] + 0.5F);
}

static void corner_weights(const struct quad *q, float weights[4])
{
    for (int i = 0; i < 4; i++)
        weights[i] = q->y.f32[i < 2] * q->x.f32[i % 2 == 0];
}

static float sum_corners(const struct quad *q)
{
    float w[4];
    corner_weights(q, w);
    return (float)q->a * w[0] + (float)q->b * w[1] + (float)q->c * w[2] + (float)q->d * w[3];
}

static double blend_corners_down(const struct quad *q)
{
    return truncf(sum_corners(q));
}

static double blend_corners_away(const struct quad *q)
{
    return roundf(sum_corners(q));
}

static double blend_corners_real(const struct quad *q)
{
    const struct blend_constants *k = q->sweep->constants;
    const double stored[4] = {q->a, q->b, q->c, q->d};
    float v[4];
    float w[4];
    corner_weights(q, w);
    for (int i = 0; i < 4; i++)
        v[i] = (float)(stored[i] - k->from.zero_point) * k->from.scale;
    if (q->channel < k->first_tail) {
        float sum = v[0] * w[0] + v[1] * w[1] + v[2] * w[2] + v[3] * w[3];
        return roundf(sum * (1 / k->to.scale) + (float)k->to.zero_point);
    }
    float level = fmaf(v[3], w[3], fmaf(v[2], w[2], fmaf(v[0], w[0], v[1] * w[1]))) / k->to.scale;
    return (double)(k->truncate ? truncf(level) : roundf(level)) + k->to.zero_point;
}

static blend_fn *blend_of(enum blend blend, quern_dtype dtype)
{
    switch (blend) {
    case BLEND_Q6: return blend_q6;
    case BLEND_Q7: return blend_q7;
    case BLEND_Q10: return blend_q10;
    case BLEND_Q11: return blend_q11;
    case BLEND_HALVE: return blend_halve;
    case BLEND_Q30: return blend_q30;
    case BLEND_FLOAT: return holds_floats(dtype) ? blend_float : blend_float_levels;
    case BLEND_FLOAT64: return blend_float64;
    case BLEND_CORNERS_UP: return blend_corners_up;
    case BLEND_CORNERS_DOWN: return blend_corners_down;
    case BLEND_CORNERS_AWAY: return blend_corners_away;
    case BLEND_CORNERS_REAL:
    case BLEND_CORNERS_STORED: return blend_corners_real;
    default: return blend_dyadic;
    }
}

/* i64 is only ever requantized, by nearest. It has more bits than a double, so this works in
 * exact integers, with each scale as a 24-bit mantissa and a power of two. */
static int64_t requantize_i64(int64_t stored, const struct blend_constants *k)
{
    __extension__ typedef __int128 wide;
    int from_exponent = 0;
    int to_exponent = 0;
    wide above = (wide)(int32_t)(frexpf(k->from.scale, &from_exponent) * 0x1p24F);
    wide below = (wide)(int32_t)(frexpf(k->to.scale, &to_exponent) * 0x1p24F);
    above *= (wide)stored - k->from.zero_point;
    int sign = above < 0 ? -1 : 1;
    above *= sign;
    const wide saturated = (wide)1 << 100;
    for (int e = from_exponent; e > to_exponent && above < saturated; e--)
        above *= 2;
    for (int e = to_exponent; e > from_exponent && below < saturated; e--)
        below *= 2;
    wide level = sign * ((above + below / 2) / below) + k->to.zero_point;
    if (level > INT64_MAX)
        return INT64_MAX;
    return level < INT64_MIN ? INT64_MIN : (int64_t)level;
}

static void blend_pixel(struct quad *q, blend_fn *blend, uint8_t *out, const uint8_t *corners[4])
{
    quern_dtype dtype = q->sweep->columns->dtype;
    for (q->channel = 0; q->channel < q->sweep->columns->channels; q->channel++) {
        int64_t at = q->channel * q->sweep->columns->element_size;
        if (dtype == QUERN_I64) {
            *(int64_t *)(out + at) =
                requantize_i64(*(const int64_t *)(corners[0] + at), q->sweep->constants);
            continue;
        }
        q->a = quern_load_element(dtype, corners[0] + at);
        q->b = quern_load_element(dtype, corners[1] + at);
        q->c = quern_load_element(dtype, corners[2] + at);
        q->d = quern_load_element(dtype, corners[3] + at);
        quern_store_element(dtype, out + at, blend(q));
    }
}

static void sweep_row(const struct sweep *sweep, const uint8_t *plane, struct tap row, uint8_t *out)
{
    const struct tap_columns *columns = sweep->columns;
    const uint8_t *upper = plane + (row.lo & sweep->row_mask) * sweep->src_row_stride;
    const uint8_t *lower = plane + (row.hi & sweep->row_mask) * sweep->src_row_stride;
    int64_t pixel_bytes = columns->channels * columns->element_size;
    blend_fn *blend = blend_of(columns->blend, sweep->columns->dtype);
    for (int64_t x = 0; x < columns->count; x++, out += pixel_bytes) {
        int64_t left = columns->taps[x].lo * columns->pixel_stride;
        int64_t right = columns->taps[x].hi * columns->pixel_stride;
        if (columns->blend == BLEND_NEAREST) {
            memcpy(out, upper + left, (size_t)pixel_bytes);
            continue;
        }
        struct quad q = {.x = columns->taps[x].weight, .y = row.weight, .sweep = sweep};
        blend_pixel(&q, blend, out,
                    (const uint8_t *[]){upper + left, upper + right, lower + left, lower + right});
    }
}

void quern_reference_sweep(const struct sweep *sweep)
{
    for (int64_t plane = 0; plane < sweep->planes; plane++) {
        for (int64_t y = 0; y < sweep->row_count; y++)
            sweep_row(sweep, sweep->src + plane * sweep->src_plane_stride, sweep->rows[y],
                      sweep->dst + plane * sweep->dst_plane_stride + y * sweep->dst_row_stride);
    }
}
