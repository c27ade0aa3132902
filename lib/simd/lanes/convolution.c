/* Weighted sums of runs of memory; scalar/convolution.c defines them. */
#include "simd/lanes/formats.h"
#include "simd/lanes/install.h"
#include "simd/lanes/weighing.h"

/* A run narrower than a vector is loaded and stored in part. */
ALWAYS_INLINE vec load_run(const uint8_t *from, int64_t bytes)
{
    return bytes >= VEC_BYTES ? vec_load(from) : vec_load_first(from, bytes);
}

ALWAYS_INLINE void store_run(uint8_t *to, vec v, int64_t bytes)
{
    if (bytes >= VEC_BYTES)
        vec_store(to, v);
    else if (bytes > 0)
        vec_store_first(to, v, bytes);
}

/* Asks for the next `rows` of the lookahead. */
ALWAYS_INLINE void look_ahead(struct lookahead *ahead, int64_t rows)
{
    for (; rows && ahead->count; rows--, ahead->count--) {
        const uint8_t *start = *ahead->rows++ + ahead->offset;
        for (int64_t at = 0; at < ahead->bytes; at += CACHE_LINE)
            __builtin_prefetch(start + at, 0, 2);
    }
}

ALWAYS_INLINE int64_t rows_per_output(const struct convolution *job)
{
    return job->ahead.count > job->count ? ceil_div(job->ahead.count, job->count) : 1;
}

/* ---- Fixed point ---- */

ALWAYS_INLINE vec finish_fixed(enum sum sum, const struct fixed_sums *sums, int shift)
{
    vec_i16 levels[2];
    UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        vec_i32 first = (vec_i32)sums->low[2 * half];
        vec_i32 second = (vec_i32)sums->low[2 * half + 1];
        levels[half] = sum == SUM_FIXED22
                           ? (vec_i16)((vec_u16)pack_high_words(first, second) + sums->high[half])
                           : vec_pack_i16(first >> shift, second >> shift);
    }
    return sum == SUM_FIXED22 ? pack_shifted(QUERN_U8, levels, 6)
                              : vec_pack_u8(levels[0], levels[1]);
}

ALWAYS_INLINE vec fixed_sum(enum sum sum, const struct convolution *job, int32_t taps,
                            const int32_t *weights, const uint8_t *src, int64_t bytes)
{
    const int per_pair = sum == SUM_FIXED22 ? 2 : 1;
    const int32_t *last = weights + (ptrdiff_t)(taps - 1) / 2 * per_pair;
    struct fixed_sums sums = {.high = {(vec_u16){0} + 32, (vec_u16){0} + 32}};
    UNROLLED
    for (int i = 0; i < 4; i++)
        sums.low[i] += sum == SUM_FIXED22 ? 0 : 1U << (job->shift - 1);
    /* The last pair comes first. If it is a single tap, that is read again for the weight of 0. */
    const uint8_t *final = src + (ptrdiff_t)(taps - 1) * job->tap_stride;
    add_two_taps(sum, &sums, load_run(taps & 1 ? final : final - job->tap_stride, bytes),
                 load_run(final, bytes), last);
    for (; weights != last; weights += per_pair, src += 2 * job->tap_stride)
        add_two_taps(sum, &sums, load_run(src, bytes), load_run(src + job->tap_stride, bytes),
                     weights);
    return finish_fixed(sum, &sums, job->shift);
}

ALWAYS_INLINE void convolve_fixed(enum sum sum, const struct convolution *shared)
{
    struct convolution job = *shared;
    const int64_t rows_ahead = rows_per_output(shared);
    for (int64_t i = 0; i < job.count; i++, job.dst += job.dst_stride) {
        struct window window = job.windows[i];
        const int32_t *weights = (const int32_t *)job.weights + window.weights;
        const uint8_t *src = first_tap(&job, window);
        look_ahead(&job.ahead, rows_ahead);
        if (job.elements < VEC_BYTES) {
            vec_store_first(job.dst, fixed_sum(sum, &job, window.count, weights, src, job.elements),
                            job.elements);
            continue;
        }
        for (int64_t next = 0; next < job.elements; next += VEC_BYTES) {
            int64_t x = min64(next, job.elements - VEC_BYTES);
            vec_store(job.dst + x, fixed_sum(sum, &job, window.count, weights, src + x, VEC_BYTES));
        }
    }
}

static void convolve_fixed16(const struct convolution *job)
{
    convolve_fixed(SUM_FIXED16, job);
}

static void convolve_fixed22(const struct convolution *job)
{
    convolve_fixed(SUM_FIXED22, job);
}

/* ---- Floats ---- */

/* Always a constant: the source's dtype, and how many vectors of sums are made at once. */
struct float_block {
    quern_dtype dtype;
    int parts;
};

ALWAYS_INLINE void add_float_run(struct float_block block, vec_f32 *sums, const uint8_t *src,
                                 int64_t tap_stride, const float *weights, int64_t count,
                                 int64_t bytes)
{
    int per_load = parts_of(block.dtype);
    for (int64_t j = 0; j < count; j++, src += tap_stride) {
        UNROLLED
        for (ptrdiff_t i = 0; i < block.parts; i++) {
            vec loaded = load_run(src + i / per_load * VEC_BYTES, bytes);
            sums[i] =
                vec_fma(vec_splat_f32(weights[j]),
                        widen_in_memory_order(block.dtype, loaded, (int)i % per_load), sums[i]);
        }
    }
}

ALWAYS_INLINE void float_sum(struct float_block block, const struct convolution *job,
                             struct window window, int64_t x, uint8_t *dst, int64_t elements)
{
    int64_t item = dtype_bytes(block.dtype);
    const uint8_t *src = first_tap(job, window) + x * item;
    const float *weights = (const float *)job->weights + window.weights;
    vec_f32 sums[MAX_PARTS];
    vec_f32 lost[MAX_PARTS] = {0};
    UNROLLED
    for (int i = 0; i < block.parts; i++)
        sums[i] = vec_splat_f32(window.bias);
    add_float_run(block, sums, src, job->tap_stride, weights, min64(window.count, FLOAT_RUN),
                  elements * item);
    for (int64_t j = FLOAT_RUN; j < window.count; j += FLOAT_RUN) {
        add_float_run(block, lost, src + j * job->tap_stride, job->tap_stride, weights + j,
                      min64(window.count - j, FLOAT_RUN), elements * item);
        UNROLLED
        for (int i = 0; i < block.parts; i++) {
            vec_f32 total = sums[i] + lost[i];
            vec_i32 rest = (vec_i32)(lost[i] - (total - sums[i]));
            lost[i] = (vec_f32)(rest & ((rest & 0x7FFFFFFF) < 0x7F800000));
            sums[i] = total;
        }
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < block.parts; i++)
        store_run(dst + 4 * x + i * VEC_BYTES, (vec)sums[i], 4 * elements - i * VEC_BYTES);
}

ALWAYS_INLINE void convolve_blocks(struct float_block block, bool whole,
                                   const struct convolution *shared)
{
    struct convolution job = *shared;
    const int64_t rows_ahead = rows_per_output(shared);
    const int64_t width = whole ? (int64_t)block.parts * VEC_FLOATS : job.elements;
    for (int64_t i = 0; i < job.count; i++) {
        struct window window = job.windows[i];
        look_ahead(&job.ahead, rows_ahead);
        for (int64_t next = 0; next < job.elements; next += width)
            float_sum(block, &job, window, min64(next, job.elements - width),
                      job.dst + i * job.dst_stride, width);
    }
}

/* Four sums at a time hide the latency of a fused multiply-add. */
ALWAYS_INLINE void convolve_from(quern_dtype dtype, const struct convolution *job)
{
    const struct float_block one_load = {dtype, parts_of(dtype)};
    if (job->elements >= (int64_t)MAX_PARTS * VEC_FLOATS)
        convolve_blocks((struct float_block){dtype, MAX_PARTS}, true, job);
    else if (job->elements >= (int64_t)one_load.parts * VEC_FLOATS)
        convolve_blocks(one_load, true, job);
    else
        convolve_blocks(one_load, false, job);
}

static void convolve_float(const struct convolution *job)
{
    switch (job->dtype) {
    case QUERN_U8: convolve_from(QUERN_U8, job); break;
    case QUERN_I8: convolve_from(QUERN_I8, job); break;
    case QUERN_F16: convolve_from(QUERN_F16, job); break;
    case QUERN_BF16: convolve_from(QUERN_BF16, job); break;
    default: convolve_from(QUERN_F32, job); break;
    }
}

void TIERED(quern_install_convolution)(struct kernels *kernels)
{
    kernels->convolution.convolve[SUM_FLOAT] = convolve_float;
    kernels->convolution.convolve[SUM_FIXED16] = convolve_fixed16;
    kernels->convolution.convolve[SUM_FIXED22] = convolve_fixed22;
}
