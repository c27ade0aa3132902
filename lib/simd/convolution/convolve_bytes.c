/* Weighted sums of u8 in fixed point; reference.c defines them. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/weighing.h"

/* The int32s that the weights of two taps take. */
ALWAYS_INLINE ptrdiff_t pair_words(enum sum sum)
{
    return sum == SUM_FIXED22 ? 2 : 1;
}

ALWAYS_INLINE void start_sums(enum sum sum, struct fixed_sums *sums, int count, int shift)
{
    const vec_u32 half = (vec_u32){0} + (sum == SUM_FIXED22 ? 0 : 1U << (shift - 1));
    UNROLLED
    for (int i = 0; i < count; i++)
        sums[i] = (struct fixed_sums){.low = {half, half}};
}

/* Rounded, but not saturated. */
ALWAYS_INLINE vec_i16 levels_of(enum sum sum, const struct fixed_sums *sums, int shift)
{
    vec_i32 first = (vec_i32)sums->low[0];
    vec_i32 second = (vec_i32)sums->low[1];
    if (sum != SUM_FIXED22)
        return vec_pack_i16(first >> shift, second >> shift);
    vec_u16 sixty_fourths = (vec_u16)pack_high_words(first, second) + sums->high;
    return vec_mul_q15((vec_i16)sixty_fourths, vec_splat_i16(1 << 9));
}

/* ---- Runs of bytes ---- */

enum { STORE_AHEAD_ROWS = 2 };

/* Two taps of up to a vector of sums. */
ALWAYS_INLINE void add_runs(enum sum sum, struct fixed_sums *sums, const uint8_t *first,
                            const uint8_t *second, int64_t elements, const int32_t *weights)
{
    if (sum == SUM_FROM_Q6) {
        UNROLLED
        for (ptrdiff_t at = 0; at <= VEC_BYTES; at += VEC_BYTES) {
            if (at < 2 * elements)
                add_word_taps(&sums[at / VEC_BYTES], load_run(first + at, 2 * elements - at),
                              load_run(second + at, 2 * elements - at), weights);
        }
    } else {
        add_two_taps(sum == SUM_TO_Q6 ? SUM_FIXED16 : sum, sums, load_run(first, elements),
                     load_run(second, elements), weights);
    }
}

/* Stores a vector's worth of int16s, which are in lane order. */
ALWAYS_INLINE void store_q6(uint8_t *dst, vec_i16 low, vec_i16 high)
{
    UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        uint8_t *lanes[VEC_LANES];
        UNROLLED
        for (ptrdiff_t i = 0; i < VEC_LANES; i++)
            lanes[i] = dst + (2 * i + half) * LANE_BYTES;
        vec_store_lanes(lanes, (vec)(half ? high : low));
    }
}

ALWAYS_INLINE void store_sums(enum sum sum, const struct fixed_sums *sums, int shift, uint8_t *dst,
                              int64_t elements)
{
    const vec_i16 low = levels_of(sum, &sums[0], shift);
    const vec_i16 high = levels_of(sum, &sums[1], shift);
    if (sum == SUM_TO_Q6 && elements == VEC_BYTES) {
        store_q6(dst, low, high);
    } else if (sum == SUM_TO_Q6) {
        uint8_t whole[2 * VEC_BYTES];
        store_q6(whole, low, high);
        memcpy(dst, whole, 2 * (size_t)elements);
    } else {
        const vec bytes = vec_pack_u8(low, high);
        store_run(dst, sum == SUM_FROM_Q6 ? vec_collect(bytes, 2) : bytes, elements);
    }
}

/* Makes up to a vector of sums, from element x on. */
ALWAYS_INLINE void sum_runs(enum sum sum, const struct convolution *job, struct window window,
                            int64_t x, int64_t elements)
{
    assert(window.count > 0);
    const uint8_t *src = first_tap(job, window) + (sum == SUM_FROM_Q6 ? 2 * x : x);
    const int32_t *weights = (const int32_t *)job->weights + window.weights;
    const int32_t *last = weights + (window.count - 1) / 2 * pair_words(sum);
    struct fixed_sums sums[2];
    start_sums(sum, sums, 2, job->shift);
    /* The last pair comes first. If it is a single tap, that is read again for the weight of 0. */
    const uint8_t *final = src + (ptrdiff_t)(window.count - 1) * job->tap_stride;
    add_runs(sum, sums, window.count & 1 ? final : final - job->tap_stride, final, elements, last);
    for (; weights != last; weights += pair_words(sum), src += 2 * job->tap_stride)
        add_runs(sum, sums, src, src + job->tap_stride, elements, weights);
    store_sums(sum, sums, job->shift, job->dst + (sum == SUM_TO_Q6 ? 2 * x : x), elements);
}

ALWAYS_INLINE void sum_whole_vectors(enum sum sum, const struct convolution *job,
                                     struct window window, struct new_runs ahead)
{
    for (int64_t next = 0; next < job->elements; next += VEC_BYTES) {
        if (next % CACHE_LINE == 0)
            prefetch_runs(job, ahead, next, CACHE_LINE);
        if (PREFETCHES_FAR && sum != SUM_TO_Q6)
            prefetch_to_l2(job->dst, STORE_AHEAD_ROWS * job->dst_stride + next);
        sum_runs(sum, job, window, min64(next, job->elements - VEC_BYTES), VEC_BYTES);
    }
}

ALWAYS_INLINE void convolve_runs(enum sum sum, const struct convolution *shared)
{
    struct convolution job = *shared;
    assert(job.dtype == (sum == SUM_FROM_Q6 ? QUERN_I16 : QUERN_U8) && job.elements > 0 &&
           job.shift > 0);
    for (int64_t i = 0; i < job.count; i++, job.dst += job.dst_stride) {
        const struct window window = job.windows[i];
        if (job.elements < VEC_BYTES) {
            sum_runs(sum, &job, window, 0, job.elements);
            continue;
        }
        const struct new_runs ahead = new_runs_after(&job, &job.windows[i]);
        if (sum != SUM_FROM_Q6 && ahead.count)
            sum_whole_vectors(sum, &job, window, ahead);
        else
            sum_whole_vectors(sum, &job, window, (struct new_runs){0});
    }
}

static void convolve_to_q6(const struct convolution *job)
{
    convolve_runs(SUM_TO_Q6, job);
}

static void convolve_from_q6(const struct convolution *job)
{
    convolve_runs(SUM_FROM_Q6, job);
}

static void convolve_fixed16(const struct convolution *job)
{
    convolve_runs(SUM_FIXED16, job);
}

static void convolve_fixed22(const struct convolution *job)
{
    convolve_runs(SUM_FIXED22, job);
}

/* ---- Columns of pairs ---- */

enum { MOST_VECTORS = 3 }; /* whose sums fit the registers */

/* How a job's columns are summed. Always a constant, and for RGB so is the stride. */
struct column_block {
    enum sum sum;
    int vectors;
    bool has_small_pairs;
    int64_t pair_stride;
};

/* Where a sum has got to. */
struct pair_cursor {
    const uint8_t *src;
    const int32_t *weights;
};

ALWAYS_INLINE struct pair_cursor skip_pairs(struct column_block block, struct pair_cursor at,
                                            ptrdiff_t pairs)
{
    return (struct pair_cursor){at.src + pairs * block.pair_stride,
                                at.weights + pairs * pair_words(block.sum)};
}

/* A small pair is added as SUM_FIXED16 would. */
ALWAYS_INLINE void add_next_pair(struct column_block block, enum sum as, struct fixed_sums *sums,
                                 struct pair_cursor *at)
{
    UNROLLED
    for (ptrdiff_t i = 0; i < block.vectors; i++) {
        const uint8_t *src = at->src + i * VEC_BYTES;
        if (as == SUM_FROM_Q6)
            add_word_taps(&sums[i], vec_load(src), vec_load(src + block.pair_stride / 2),
                          at->weights);
        else
            add_pairs(as, &sums[i], vec_load(src), at->weights);
    }
    *at = skip_pairs(block, *at, 1);
}

ALWAYS_INLINE void sum_columns(struct column_block block, struct fixed_sums *sums,
                               struct window window, struct pair_cursor left)
{
    const ptrdiff_t small = block.has_small_pairs ? window.small_pairs : 0;
    const int32_t *large_end = skip_pairs(block, left, (window.count + 1U) / 2 - small).weights;
    assert((window.first % 2 == 0 || block.sum == SUM_FROM_Q6) && 4 * small < window.count);
    const struct pair_cursor large = skip_pairs(block, left, small);
    struct pair_cursor at = large;
    add_next_pair(block, block.sum, sums, &at);
    while (at.weights != large_end)
        add_next_pair(block, block.sum, sums, &at);
    while (left.weights != large.weights) {
        add_next_pair(block, SUM_FIXED16, sums, &left);
        add_next_pair(block, SUM_FIXED16, sums, &at);
    }
}

ALWAYS_INLINE struct pair_cursor first_pair(struct column_block block,
                                            const struct convolution *job, struct window window)
{
    return (struct pair_cursor){job->src + (window.first - job->origin) * (block.pair_stride / 2),
                                (const int32_t *)job->weights + window.weights};
}

/* Makes the vectors from byte x of every output. */
ALWAYS_INLINE void convolve_columns(struct column_block block, const struct convolution *shared,
                                    int64_t x)
{
    struct convolution job = *shared;

    job.src += x;
    job.dst += x;
    for (const struct window *window = job.windows; window != job.windows + job.count;
         window++, job.dst += job.dst_stride) {
        prefetch_step(job.ahead);
        struct fixed_sums sums[MOST_VECTORS];
        start_sums(block.sum, sums, block.vectors, job.shift);
        sum_columns(block, sums, *window, first_pair(block, &job, *window));
        UNROLLED
        for (ptrdiff_t i = 0; i < block.vectors; i++)
            vec_store(job.dst + i * VEC_BYTES, (vec)levels_of(block.sum, &sums[i], job.shift));
    }
}

ALWAYS_INLINE void convolve_pairs(enum sum sum, bool small, const struct convolution *job)
{
    const int64_t stride = 2 * job->tap_stride;
    int64_t left = 2 * job->elements / VEC_BYTES;
    assert(left >= 2 && 2 * job->elements % VEC_BYTES == 0);
    if (job->pair_loop & PAIRS_RGB) {
        const int64_t rgb_stride = (sum == SUM_FROM_Q6 ? 2 : 1) * RGB * VEC_BYTES;
        assert(left == RGB && stride == rgb_stride);
        convolve_columns((struct column_block){sum, RGB, small, rgb_stride}, job, 0);
        return;
    }
    for (int64_t x = 0; left;) {
        int64_t vectors = left == 2 || left == 4 ? 2 : 3;
        if (vectors == 2)
            convolve_columns((struct column_block){sum, 2, small, stride}, job, x);
        else
            convolve_columns((struct column_block){sum, 3, small, stride}, job, x);
        x += vectors * VEC_BYTES;
        left -= vectors;
    }
}

static void convolve_pairs16(const struct convolution *job)
{
    convolve_pairs(SUM_FIXED16, false, job);
}

static void convolve_q6_pairs(const struct convolution *job)
{
    convolve_pairs(SUM_FROM_Q6, false, job);
}

static void convolve_pairs22(const struct convolution *job)
{
    if (job->pair_loop & PAIRS_SMALL)
        convolve_pairs(SUM_FIXED22, true, job);
    else
        convolve_pairs(SUM_FIXED22, false, job);
}

void TIERED(quern_install_convolve_bytes)(struct kernels *kernels)
{
    kernels->convolution.convolve[SUM_FIXED16] = convolve_fixed16;
    kernels->convolution.convolve[SUM_FIXED22] = convolve_fixed22;
    kernels->convolution.convolve[SUM_TO_Q6] = convolve_to_q6;
    kernels->convolution.convolve[SUM_FROM_Q6] = convolve_from_q6;
    kernels->convolution.convolve_pairs[SUM_FIXED16] = convolve_pairs16;
    kernels->convolution.convolve_pairs[SUM_FIXED22] = convolve_pairs22;
    kernels->convolution.convolve_pairs[SUM_FROM_Q6] = convolve_q6_pairs;
}
