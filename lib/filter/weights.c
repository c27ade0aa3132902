#include "filter/weights.h"

int quern_fraction_bits(const struct axis *axis, const struct tap *taps)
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

static union weight encode(enum blend blend, bool vertical, struct tap tap, int64_t channels)
{
    double t = tap.weight.f64;
    /* For the blends that are exact, equal taps make the weight moot. */
    double inside = tap.lo == tap.hi ? 0 : t;
    switch (blend) {
    case BLEND_Q6: return negated_q15(inside);
    case BLEND_DYADIC_UP:
    case BLEND_DYADIC_DOWN:
    case BLEND_DYADIC_EVEN:
    case BLEND_DYADIC_AWAY: return vertical ? negated_q15(inside) : bytes(64, (int)(inside * 64));
    case BLEND_Q7:
        return vertical ? words((int)(inside * 128), 0) : bytes(128, (int)(inside * 128));
    case BLEND_Q10: return words(1024 - (int)(t * 1024), (int)(t * 1024));
    case BLEND_Q11: return words(rounded_q11(1 - (float)t), rounded_q11((float)t));
    case BLEND_HALVE: /* OpenCV has vector code, which rounds up, for these channel counts alone */
        return words(tap.lo != tap.hi && (channels == 1 || channels == 3 || channels == 4), 0);
    case BLEND_Q30: return (union weight){.i64 = (int64_t)(inside * 0x1p30)};
    case BLEND_FLOAT64: return tap.weight;
    default: return (union weight){.f32 = {(float)t, 1 - (float)t}};
    }
}

void quern_encode_weights(enum blend blend, const struct axis *axis, int64_t channels,
                          struct tap *taps)
{
    for (int64_t k = 0; k < axis->count; k++) {
        if (taps[k].weight.f64 == 0)
            taps[k].hi = taps[k].lo;
        taps[k].weight = encode(blend, axis->vertical, taps[k], channels);
    }
}
