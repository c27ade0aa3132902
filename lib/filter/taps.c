#include "filter/taps.h"

enum { DYADIC_BITS = 6 };

static void copying_taps(const struct axis *axis, struct positions *positions)
{
    const int32_t first = (int32_t)axis->offset + output_index(axis, 0);
    for (int k = 0; k < (int)axis->count; k++)
        positions->pixel[k] = first + k;
}

void quern_choose_blending(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending)
{
    const struct arithmetic *row = interpolation->arithmetic;
    const bool copies = geometry->copies;
    *blending = (struct blending){
        .taps = copies ? copying_taps : row->taps,
        .one_tap = copies || row->blend == BLEND_NEAREST,
        .blend = copies ? BLEND_NEAREST : row->blend,
        .dyadic = copies || interpolation->requantizes ? BLEND_NEAREST : row->dyadic,
        .constants = {.from = interpolation->from,
                      .to = interpolation->to,
                      .gain = (double)interpolation->from.scale / interpolation->to.scale}};
    if (row->adjust && (!copies || interpolation->requantizes))
        row->adjust(interpolation, geometry, blending);
}

/* Locates up to `most` of the wanted outputs from `k` on. Returns how many. */
static int locate(const struct blending *blending, const struct axis *axis, int64_t k, int most,
                  struct positions *positions)
{
    struct axis part = *axis;
    part.first += k;
    part.count = min64(axis->count - k, most);
    blending->taps(&part, positions);
    if (blending->one_tap && blending->blend != BLEND_NEAREST)
        memset(positions->t, 0, (size_t)part.count * sizeof *positions->t);
    return (int)part.count;
}

/* The last pixel that a tap may be, and the first. */
static int64_t highest_tap(const struct axis *axis)
{
    return axis->n - !axis->constant_border;
}

static int64_t lowest_tap(const struct axis *axis)
{
    return axis->constant_border ? -1 : 0;
}

/* Whether both taps are the edge, or the border. */
static bool taps_coincide(const struct axis *axis, int32_t pixel)
{
    return pixel < lowest_tap(axis) || pixel >= highest_tap(axis);
}

/* The fewest bits that hold every fraction exactly; over DYADIC_BITS if that many do not, which the
 * first few outputs nearly always show. */
static int fraction_bits(const struct blending *blending, const struct axis *axis,
                         struct positions *positions)
{
    unsigned used = 1U << DYADIC_BITS;
    for (int64_t done = 0; done < axis->count;) {
        const int count = locate(blending, axis, done, done ? MOST_POSITIONS : 8, positions);
        for (int k = 0; k < count; k++) {
            const double scaled = positions->t[k] * (1 << DYADIC_BITS);
            if (scaled != (int)scaled || (scaled < 0 && !taps_coincide(axis, positions->pixel[k])))
                return DYADIC_BITS + 1;
            used |= (unsigned)(int)scaled;
        }
        done += count;
    }
    return DYADIC_BITS - __builtin_ctz(used);
}

/* Short fractions make every product exact, and then all blends agree but for their rounding. */
static bool is_dyadic(const struct geometry *geometry, const struct blending *blending,
                      struct positions *positions)
{
    int bits = fraction_bits(blending, &geometry->x, positions);
    /* BLEND_Q6's vertical step is the very same, whatever the fraction. */
    if (blending->blend != BLEND_Q6 && bits <= DYADIC_BITS)
        bits += fraction_bits(blending, &geometry->y, positions);
    return bits <= DYADIC_BITS;
}

static int16_t nudge_of(enum blend blend)
{
    if (blend == BLEND_DYADIC_EVEN || blend == BLEND_DYADIC_AWAY)
        return 31; /* a tie gets its last unit from the kernel */
    return blend == BLEND_DYADIC_DOWN ? 0 : 32;
}

/* ---- Weights ---- */

static union weight words(int first, int second)
{
    return (union weight){.i16 = {(int16_t)first, (int16_t)second}};
}

/* Byte weights that add up to `one`. */
static union weight bytes(int one, int second)
{
    return (union weight){.u8 = {(uint8_t)(one - second), (uint8_t)second}};
}

/* Negated, because an int16 holds -1 but not 1. */
static union weight negated_q15(double t)
{
    int weight = -(int)(t * 32768 + 0.5);
    return words(weight, weight);
}

/* Adding 2^23 rounds to even, as rintf() would by a call. */
static int rounded_q11(float fraction)
{
    return (int)(fraction * 2048 + 0x1p23F) - (1 << 23);
}

/* What an axis's weights depend on. */
struct encoding {
    enum blend blend;
    bool vertical, ties_up;
};

ALWAYS_INLINE union weight encode(struct encoding how, double t, bool coincide)
{
    /* For the blends that are exact, equal taps make the weight moot. */
    double inside = coincide ? 0 : t;
    switch (how.blend) {
    case BLEND_Q6: return negated_q15(inside);
    case BLEND_DYADIC_UP:
    case BLEND_DYADIC_DOWN:
    case BLEND_DYADIC_EVEN:
    case BLEND_DYADIC_AWAY:
        return how.vertical ? negated_q15(inside) : bytes(64, (int)(inside * 64));
    case BLEND_Q7:
        return how.vertical ? words((int)(inside * 128), 0) : bytes(128, (int)(inside * 128));
    case BLEND_Q10: return words(1024 - (int)(t * 1024), (int)(t * 1024));
    case BLEND_Q11: return words(rounded_q11(1 - (float)t), rounded_q11((float)t));
    case BLEND_HALVE: return words(!coincide && t != 0 && how.ties_up, 0);
    case BLEND_Q30: return (union weight){.i64 = (int64_t)(inside * 0x1p30)};
    case BLEND_FLOAT64: return (union weight){.f64 = t};
    default: return (union weight){.f32 = {(float)t, 1 - (float)t}};
    }
}

/* ---- Taps ---- */

typedef int32_t ints __attribute__((vector_size(16)));
typedef int64_t int_pairs __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(32)));

/* Each vector has one 32-bit field of four taps. */
ALWAYS_INLINE void store_four(struct tap *taps, ints lo, ints hi, ints first, ints second)
{
    const int_pairs pixels[] = {(int_pairs)(ints){lo[0], hi[0], lo[1], hi[1]},
                                (int_pairs)(ints){lo[2], hi[2], lo[3], hi[3]}};
    const int_pairs weights[] = {(int_pairs)(ints){first[0], second[0], first[1], second[1]},
                                 (int_pairs)(ints){first[2], second[2], first[3], second[3]}};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const int_pairs tap = {pixels[i / 2][i % 2], weights[i / 2][i % 2]};
        memcpy(&taps[i], &tap, sizeof *taps);
    }
}

/* Four taps as fill_inside() makes them, for the blends that long signals mostly take. */
ALWAYS_INLINE void fill_four(enum blend blend, const int32_t *pixels, const double *fractions,
                             struct tap *taps)
{
    ints lo;
    memcpy(&lo, pixels, sizeof lo);
    if (blend == BLEND_NEAREST) {
        store_four(taps, lo, lo, (ints){0}, (ints){0});
        return;
    }
    doubles exact;
    memcpy(&exact, fractions, sizeof exact);
    const floats t = __builtin_convertvector(exact, floats); /* none is small enough to vanish */
    const ints hi = lo - (t != 0);
    if (blend == BLEND_FLOAT) {
        store_four(taps, lo, hi, (ints)t, (ints)(1 - t));
        return;
    }
    const ints q15 = __builtin_convertvector(exact * 32768 + 0.5, ints);
    store_four(taps, lo, hi, (-q15 & 0xFFFF) | (-q15 * 0x10000), (ints){0});
}

/* A second tap is dropped if it counts for nothing. */
ALWAYS_INLINE void fill_inside(struct encoding how, enum blend blend, bool by_fours,
                               const struct positions *restrict positions, int k, int end,
                               struct tap *restrict taps)
{
    how.blend = blend;
    for (; by_fours && k + 4 <= end; k += 4)
        fill_four(blend, &positions->pixel[k], &positions->t[k], &taps[k]);
    for (; k < end; k++) {
        const double t = blend == BLEND_NEAREST ? 0 : positions->t[k];
        taps[k].lo = positions->pixel[k];
        taps[k].hi = positions->pixel[k] + (t != 0);
        taps[k].weight = encode(how, t, false);
    }
}

/* The common blends have loops of their own. */
static void fill_by_blend(struct encoding how, const struct positions *positions, int k, int end,
                          struct tap *taps)
{
    switch (how.blend) {
    case BLEND_NEAREST: fill_inside(how, BLEND_NEAREST, true, positions, k, end, taps); break;
    case BLEND_FLOAT: fill_inside(how, BLEND_FLOAT, true, positions, k, end, taps); break;
    case BLEND_Q6: fill_inside(how, BLEND_Q6, true, positions, k, end, taps); break;
    case BLEND_Q11: fill_inside(how, BLEND_Q11, false, positions, k, end, taps); break;
    default: fill_inside(how, how.blend, false, positions, k, end, taps); break;
    }
}

static struct tap tap_outside(struct encoding how, const struct positions *positions, int k,
                              int64_t pixel)
{
    const double t = how.blend == BLEND_NEAREST ? 0 : positions->t[k];
    return (struct tap){(int32_t)pixel, (int32_t)pixel, encode(how, t, true)};
}

static void fill_axis(const struct blending *blending, const struct axis *axis,
                      struct positions *positions, struct tap *taps)
{
    const struct encoding how = {blending->blend, axis->vertical, blending->ties_up};
    const int64_t lowest = lowest_tap(axis);
    const int64_t highest = blending->one_tap ? axis->n - 1 : highest_tap(axis);
    for (int64_t done = 0; done < axis->count; done += MOST_POSITIONS) {
        int begin = 0;
        int end = locate(blending, axis, done, MOST_POSITIONS, positions);
        for (; begin < end && positions->pixel[begin] < lowest; begin++)
            taps[done + begin] = tap_outside(how, positions, begin, lowest);
        for (; begin < end && positions->pixel[end - 1] >= highest; end--)
            taps[done + end - 1] = tap_outside(how, positions, end - 1, highest);
        fill_by_blend(how, positions, begin, end, taps + done);
    }
}

void quern_fill_taps(const struct geometry *geometry, struct blending *blending, struct tap *rows,
                     struct tap *columns)
{
    struct positions positions;
    if (blending->dyadic != BLEND_NEAREST && is_dyadic(geometry, blending, &positions))
        blending->blend = blending->dyadic;
    blending->constants.nudge = nudge_of(blending->blend);
    fill_axis(blending, &geometry->y, &positions, rows);
    fill_axis(blending, &geometry->x, &positions, columns);
}
