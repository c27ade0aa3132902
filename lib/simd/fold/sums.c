/* The fold kernels, as reference.c defines them. A lane outside a term gets +0, which changes no
 * sum: one that starts at +0 never becomes -0. */
#include "simd/convolution/runs.h"
#include "simd/fold/fold.h"
#include "simd/install.h"
#include "simd/ops/formats.h"

static const int64_t V = VEC_BYTES;

/* ---- Sums ---- */

ALWAYS_INLINE vec mask_of(quern_dtype dtype, const struct term *term)
{
    vec_u32 lanes;
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++)
        lanes[i] = (uint32_t)(i * 4 / sum_bytes(dtype));
    return (vec)(lanes - term->first < term->count);
}

ALWAYS_INLINE vec add_masked(quern_dtype dtype, vec sum, vec loaded, vec mask)
{
    if (dtype == QUERN_F64)
        return (vec)((vec_f64)sum + (vec_f64)(loaded & mask));
    return (vec)((vec_f32)sum + (vec_f32)((vec)widen_in_memory_order(dtype, loaded, 0) & mask));
}

/* Stores a vector of sums, of which up to `count` are wanted. */
ALWAYS_INLINE void store_sums(quern_dtype dtype, uint8_t *to, vec sum, int64_t count)
{
    const vec_f32 twice[] = {(vec_f32)sum, (vec_f32)sum};
    if (dtype == QUERN_F16)
        sum = vec_pack_f16(twice[0], twice[1]);
    else if (dtype == QUERN_BF16)
        sum = vec_collect(pack_floats(dtype, twice), 2);
    if (dtype_bytes(dtype) == 2 && count >= VEC_FLOATS)
        vec_store_first(to, sum, V / 2);
    else
        store_run(to, sum, count * dtype_bytes(dtype));
}

/* For a vector that would reach outside the source. */
static vec load_term_alone(const uint8_t *from, int64_t at, struct term term, int64_t element_size)
{
    vec v = {0};
    int64_t skipped = term.first * element_size;
    memcpy((uint8_t *)&v + skipped, from + (at + skipped), (size_t)(term.count * element_size));
    return v;
}

/* Neighbouring rounds share each term's mask. Only a round on its own checks its loads. */
ALWAYS_INLINE void add_term(quern_dtype dtype, int rounds, vec *sum, const uint8_t *from,
                            int64_t at, const struct term *term, const struct sums *sums)
{
    vec mask = mask_of(dtype, term);
    if (rounds == 1 && __builtin_expect(at < 0 || at > sums->readable - V, 0)) {
        *sum = add_masked(dtype, *sum, load_term_alone(from, at, *term, dtype_bytes(dtype)), mask);
        return;
    }
    UNROLLED
    for (int i = 0; i < rounds; i++) {
        const uint8_t *elements = from + (at + i * sums->rounds.from_step);
        prefetch_to_l2(elements, sums->ahead);
        sum[i] = add_masked(dtype, sum[i], vec_load(elements), mask);
    }
}

ALWAYS_INLINE void sum_rounds(quern_dtype dtype, int rounds, uint8_t *to, const uint8_t *from,
                              int64_t round, const struct sums *sums)
{
    const int64_t start = sums->start + round * sums->rounds.from_step;
    const int64_t lanes = V / sum_bytes(dtype);
    const uint32_t *bounds = sums->row.bounds;
    for (int64_t left = sums->row.elements; left > 0; left -= lanes, bounds++) {
        const struct term *first = sums->row.terms + bounds[0];
        const struct term *end = sums->row.terms + bounds[1];
        vec sum[ROUNDS_AT_ONCE] = {0};
        for (int64_t row = 0; row < sums->rows; row++) {
            for (const struct term *term = first; term < end; term++)
                add_term(dtype, rounds, sum, from, start + row * sums->row_step + term->offset,
                         term, sums);
        }
        int64_t x = (sums->row.elements - left) * dtype_bytes(dtype);
        UNROLLED
        for (int i = 0; i < rounds; i++) {
            prefetch_to_l2(sums->destination + (round + i) * sums->destination_step, x);
            store_sums(dtype, to + (round + i) * sums->rounds.to_step + x, sum[i], left);
        }
    }
}

/* Whether whole vectors can be loaded in ROUNDS_AT_ONCE rounds from `start` on. */
ALWAYS_INLINE bool stays_readable(const struct sums *sums, int64_t start)
{
    int64_t last_row = max64(sums->rows - 1, 0) * sums->row_step;
    int64_t last_round = (ROUNDS_AT_ONCE - 1) * sums->rounds.from_step;
    return start + min64(last_row, 0) + sums->row.lowest >= 0 &&
           start + max64(last_row, 0) + last_round + sums->row.highest <= sums->readable - V;
}

ALWAYS_INLINE void sum_as(quern_dtype dtype, uint8_t *to, const uint8_t *from, struct sums sums)
{
    const struct repeat rounds = sums.rounds;
    for (int64_t i = 0; i < rounds.count;) {
        /* The last rounds are pulled back to overlap those before, unless only one is left. */
        int64_t first = min64(i, rounds.count - ROUNDS_AT_ONCE);
        if (first >= 0 && i + 1 < rounds.count &&
            stays_readable(&sums, sums.start + first * rounds.from_step)) {
            sum_rounds(dtype, ROUNDS_AT_ONCE, to, from, first, &sums);
            i = first + ROUNDS_AT_ONCE;
        } else {
            sum_rounds(dtype, 1, to, from, i, &sums);
            i++;
        }
    }
}

static void sum(uint8_t *to, const uint8_t *from, const struct sums *sums)
{
    assert(holds_floats(sums->dtype) || sums->dtype == QUERN_F64);
    assert(sums->row.elements > 0 && sums->rows >= 0 && sums->rounds.from_step >= 0);
    switch (sums->dtype) {
    case QUERN_F16: sum_as(QUERN_F16, to, from, *sums); break;
    case QUERN_BF16: sum_as(QUERN_BF16, to, from, *sums); break;
    case QUERN_F32: sum_as(QUERN_F32, to, from, *sums); break;
    default: sum_as(QUERN_F64, to, from, *sums); break;
    }
}

/* ---- Zipping ---- */

ALWAYS_INLINE void zip_sized(uint8_t *to, const uint8_t *from, struct zipping shape, int size)
{
    const int64_t bytes = shape.count * size;
    for (int64_t round = 0; round < shape.rounds.count; round++) {
        uint8_t *out = to + round * shape.rounds.to_step;
        const uint8_t *in = from + round * shape.rounds.from_step;
        for (int64_t x = 0; x < bytes; x += 2 * V, in += V) {
            vec even = vec_deal(vec_load(in), 2);
            vec odd = vec_deal(vec_load(in + shape.apart), 2);
            store_run(out + x, vec_zip(even, odd, size, false), bytes - x);
            if (x + V < bytes)
                store_run(out + x + V, vec_zip(even, odd, size, true), bytes - x - V);
        }
    }
}

static void zip(uint8_t *to, const uint8_t *from, const struct zipping *shape)
{
    assert(shape->count > 0 && shape->element_size >= 2);
    switch (shape->element_size) {
    case 2: zip_sized(to, from, *shape, 2); break;
    case 4: zip_sized(to, from, *shape, 4); break;
    default: zip_sized(to, from, *shape, 8); break;
    }
}

void TIERED(quern_install_fold)(struct kernels *kernels)
{
    static const struct fold_kernels fold = {VEC_BYTES, sum, zip};
    kernels->fold = &fold;
}
