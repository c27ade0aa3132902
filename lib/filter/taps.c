#include "filter/taps.h"

enum { DYADIC_BITS = 6 };

static void copying_taps(const struct axis *axis, struct tap *taps)
{
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = nearest_tap(axis, axis->offset + (double)(axis->first + k));
}

void quern_choose_blending(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending)
{
    const struct arithmetic *row = interpolation->arithmetic;
    const bool copies = geometry->copies;
    *blending = (struct blending){
        .taps = copies ? copying_taps : row->taps,
        .blend = copies ? BLEND_NEAREST : row->blend,
        .dyadic = copies || interpolation->requantizes ? BLEND_NEAREST : row->dyadic,
        .constants = {.from = interpolation->from,
                      .to = interpolation->to,
                      .gain = (double)interpolation->from.scale / interpolation->to.scale}};
    if (row->adjust && (!copies || interpolation->requantizes))
        row->adjust(interpolation, geometry, blending);
}

/* The fewest bits that hold every fraction exactly; over DYADIC_BITS if that many do not. */
static int fraction_bits(const struct axis *axis, const struct tap *taps)
{
    unsigned used = 1U << DYADIC_BITS;
    for (int64_t k = 0; k < axis->count; k++) {
        double scaled = taps[k].weight.f64 * (1 << DYADIC_BITS);
        bool extrapolates = scaled < 0 && taps[k].lo != taps[k].hi;
        if (scaled != (int)scaled || extrapolates)
            return DYADIC_BITS + 1;
        used |= (unsigned)(int)scaled;
    }
    return DYADIC_BITS - __builtin_ctz(used);
}

/* Short fractions make every product exact, and then all blends agree but for their rounding. */
static bool is_dyadic(const struct geometry *geometry, enum blend blend, const struct tap *rows,
                      const struct tap *columns)
{
    int bits = fraction_bits(&geometry->x, columns);
    /* BLEND_Q6's vertical step is the very same, whatever the fraction. */
    if (blend != BLEND_Q6)
        bits += fraction_bits(&geometry->y, rows);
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

static union weight encode(const struct blending *blending, bool vertical, struct tap tap)
{
    double t = tap.weight.f64;
    /* For the blends that are exact, equal taps make the weight moot. */
    double inside = tap.lo == tap.hi ? 0 : t;
    switch (blending->blend) {
    case BLEND_Q6: return negated_q15(inside);
    case BLEND_DYADIC_UP:
    case BLEND_DYADIC_DOWN:
    case BLEND_DYADIC_EVEN:
    case BLEND_DYADIC_AWAY: return vertical ? negated_q15(inside) : bytes(64, (int)(inside * 64));
    case BLEND_Q7:
        return vertical ? words((int)(inside * 128), 0) : bytes(128, (int)(inside * 128));
    case BLEND_Q10: return words(1024 - (int)(t * 1024), (int)(t * 1024));
    case BLEND_Q11: return words(rounded_q11(1 - (float)t), rounded_q11((float)t));
    case BLEND_HALVE: return words(tap.lo != tap.hi && blending->ties_up, 0);
    case BLEND_Q30: return (union weight){.i64 = (int64_t)(inside * 0x1p30)};
    case BLEND_FLOAT64: return tap.weight;
    default: return (union weight){.f32 = {(float)t, 1 - (float)t}};
    }
}

/* Rewrites each weight in place, and drops the second taps that then count for nothing. */
static void encode_weights(const struct blending *blending, const struct axis *axis,
                           struct tap *taps)
{
    const struct blending local = {.blend = blending->blend, .ties_up = blending->ties_up};
    const bool vertical = axis->vertical;
    const int64_t count = local.blend == BLEND_NEAREST ? 0 : axis->count;
    for (int64_t k = 0; k < count; k++) {
        if (taps[k].weight.f64 == 0)
            taps[k].hi = taps[k].lo;
        taps[k].weight = encode(&local, vertical, taps[k]);
    }
}

void quern_fill_taps(const struct geometry *geometry, struct blending *blending, struct tap *rows,
                     struct tap *columns)
{
    blending->taps(&geometry->y, rows);
    blending->taps(&geometry->x, columns);
    if (blending->dyadic != BLEND_NEAREST && is_dyadic(geometry, blending->blend, rows, columns))
        blending->blend = blending->dyadic;
    blending->constants.nudge = nudge_of(blending->blend);
    encode_weights(blending, &geometry->y, rows);
    encode_weights(blending, &geometry->x, columns);
}
