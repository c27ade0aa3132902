/* Weighted sums in float32; reference.c defines them. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/formats.h"

/* The vectors of sums that are made at once. The source's dtype and their count are constants. */
struct float_block {
    quern_dtype dtype;
    int parts;
    int64_t from[MAX_PARTS], to[MAX_PARTS]; /* bytes to each one's load, and to its store */
};

ALWAYS_INLINE struct float_block side_by_side(quern_dtype dtype, int parts)
{
    struct float_block block = {.dtype = dtype, .parts = parts};
    UNROLLED
    for (ptrdiff_t i = 0; i < MAX_PARTS; i++) {
        block.from[i] = i / max64(parts_of(dtype), 1) * VEC_BYTES;
        block.to[i] = i * VEC_BYTES;
    }
    return block;
}

ALWAYS_INLINE void add_taps(struct float_block block, vec_f32 *sums, const uint8_t *src,
                            int64_t tap_stride, const float *weights, int64_t count, int64_t bytes)
{
    const int per_load = (int)max64(parts_of(block.dtype), 1);
    for (int64_t j = 0; j < count; j++, src += tap_stride) {
        UNROLLED
        for (ptrdiff_t i = 0; i < block.parts; i++) {
            vec loaded = load_run(src + block.from[i], bytes);
            sums[i] =
                vec_fma(vec_splat_f32(weights[j]),
                        widen_in_memory_order(block.dtype, loaded, (int)i % per_load), sums[i]);
        }
    }
}

ALWAYS_INLINE void float_sum(struct float_block block, const struct convolution *job,
                             struct window window, int64_t x, uint8_t *dst, int64_t elements)
{
    int64_t element_size = dtype_bytes(block.dtype);
    const uint8_t *src = first_tap(job, window) + x * element_size;
    const float *weights = (const float *)job->weights + window.weights;
    vec_f32 sums[MAX_PARTS];
    vec_f32 lost[MAX_PARTS] = {0};
    UNROLLED
    for (int i = 0; i < block.parts; i++)
        sums[i] = vec_splat_f32(window.bias);
    add_taps(block, sums, src, job->tap_stride, weights, min64(window.count, PARTIAL_SUM),
             elements * element_size);
    for (int64_t j = PARTIAL_SUM; j < window.count; j += PARTIAL_SUM) {
        add_taps(block, lost, src + j * job->tap_stride, job->tap_stride, weights + j,
                 min64(window.count - j, PARTIAL_SUM), elements * element_size);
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
        store_run(dst + 4 * x + block.to[i], (vec)sums[i], 4 * elements - i * VEC_BYTES);
}

ALWAYS_INLINE void convolve_blocks(struct float_block block, bool whole,
                                   const struct convolution *shared)
{
    struct convolution job = *shared;
    const int64_t size = dtype_bytes(block.dtype);
    const int64_t width = whole ? (int64_t)block.parts * VEC_FLOATS : job.elements;
    for (int64_t i = 0; i < job.count; i++) {
        struct window window = job.windows[i];
        uint8_t *dst = job.dst + i * job.dst_stride;
        prefetch_step(job.ahead);
        if (job.elements == width) {
            float_sum(block, &job, window, 0, dst, width);
            continue;
        }
        const struct new_runs ahead = new_runs_after(&job, &job.windows[i]);
        for (int64_t next = 0; next < job.elements; next += width) {
            prefetch_runs(&job, ahead, next * size, size * block.parts * VEC_FLOATS);
            float_sum(block, &job, window, min64(next, job.elements - width), dst, width);
        }
    }
}

/* For f32 of up to `parts` vectors, the last of which are pulled back. */
ALWAYS_INLINE void convolve_overlapping(int parts, struct convolution job)
{
    struct float_block block = {.dtype = QUERN_F32, .parts = parts};
    UNROLLED
    for (ptrdiff_t i = 0; i < MAX_PARTS; i++)
        block.from[i] = block.to[i] = min64(i * VEC_BYTES, 4 * job.elements - VEC_BYTES);
    job.elements = (int64_t)parts * VEC_FLOATS;
    convolve_blocks(block, true, &job);
}

/* Four sums at a time hide the latency of a fused multiply-add. */
ALWAYS_INLINE void convolve_from(quern_dtype dtype, const struct convolution *job)
{
    const struct float_block one_load = side_by_side(dtype, parts_of(dtype));
    if (job->elements >= (int64_t)MAX_PARTS * VEC_FLOATS)
        convolve_blocks(side_by_side(dtype, MAX_PARTS), true, job);
    else if (dtype == QUERN_F32 && job->elements > 2 * (int64_t)VEC_FLOATS)
        convolve_overlapping(MAX_PARTS, *job);
    else if (dtype == QUERN_F32 && job->elements > VEC_FLOATS)
        convolve_overlapping(2, *job);
    else if (job->elements >= (int64_t)one_load.parts * VEC_FLOATS)
        convolve_blocks(one_load, true, job);
    else
        convolve_blocks(one_load, false, job);
}

static void convolve_float(const struct convolution *job)
{
    assert(job->elements > 0 &&
           (dtype_bytes(job->dtype) == 1 || job->dtype == QUERN_U16 || holds_floats(job->dtype)));
    switch (job->dtype) {
    case QUERN_U8: convolve_from(QUERN_U8, job); break;
    case QUERN_I8: convolve_from(QUERN_I8, job); break;
    case QUERN_U16: convolve_from(QUERN_U16, job); break;
    case QUERN_F16: convolve_from(QUERN_F16, job); break;
    case QUERN_BF16: convolve_from(QUERN_BF16, job); break;
    default: convolve_from(QUERN_F32, job); break;
    }
}

/* ---- Planes ---- */

/* Each part is a plane. The last one stands in for those that are missing. */
static void convolve_planes(const struct convolution *shared, int64_t plane_stride)
{
    struct convolution job = *shared;
    const struct window window = *job.windows;
    assert(job.dtype == QUERN_F32 && job.elements >= VEC_FLOATS);
    struct float_block block = {.dtype = QUERN_F32, .parts = MAX_PARTS};
    for (int64_t plane = 0; plane < job.count; plane += MAX_PARTS) {
        UNROLLED
        for (int i = 0; i < MAX_PARTS; i++) {
            block.from[i] = min64(plane + i, job.count - 1) * plane_stride;
            block.to[i] = min64(plane + i, job.count - 1) * job.dst_stride;
        }
        for (int64_t next = 0; next < job.elements; next += VEC_FLOATS)
            float_sum(block, &job, window, min64(next, job.elements - VEC_FLOATS), job.dst,
                      (int64_t)MAX_PARTS * VEC_FLOATS);
    }
}

/* ---- Row groups ---- */

enum { GROUP_VECTORS = 2, MOST_GROUP_TAPS = 6 };

ALWAYS_INLINE void sum_group_block(int taps, const struct convolution *job, int64_t at)
{
    vec_f32 samples[MOST_GROUP_TAPS][GROUP_VECTORS];
    UNROLLED
    for (ptrdiff_t j = 0; j < taps; j++) {
        UNROLLED
        for (ptrdiff_t i = 0; i < GROUP_VECTORS; i++)
            samples[j][i] = (vec_f32)vec_load(job->src + j * job->tap_stride + at + i * VEC_BYTES);
    }
    const int64_t next_group = job->count * job->dst_stride;
    uint8_t *dst = job->dst + at;
    for (int64_t row = 0; row < job->count; row++, dst += job->dst_stride) {
        const float *weights = (const float *)job->weights + job->windows[row].weights;
        vec_f32 sums[GROUP_VECTORS];
        sums[0] = sums[1] = vec_splat_f32(job->windows[row].bias);
        UNROLLED
        for (int j = 0; j < taps; j++) {
            UNROLLED
            for (int i = 0; i < GROUP_VECTORS; i++)
                sums[i] = vec_fma(vec_splat_f32(weights[j]), samples[j][i], sums[i]);
        }
        /* Stores that hop between rows defeat the hardware's prefetcher. */
        UNROLLED
        for (ptrdiff_t line = 0; line < GROUP_VECTORS * VEC_BYTES; line += CACHE_LINE)
            prefetch_to_l2(dst + line, next_group);
        UNROLLED
        for (ptrdiff_t i = 0; i < GROUP_VECTORS; i++)
            vec_store(dst + i * VEC_BYTES, (vec)sums[i]);
    }
}

ALWAYS_INLINE void sum_group(int taps, const struct convolution *shared)
{
    struct convolution job = *shared;
    const int64_t block = GROUP_VECTORS * (int64_t)VEC_BYTES;
    job.src = first_tap(&job, *job.windows);
    for (int64_t next = 0; next < 4 * job.elements; next += block)
        sum_group_block(taps, &job, min64(next, 4 * job.elements - block));
}

static void convolve_float_group(const struct convolution *job)
{
    assert(job->dtype == QUERN_F32 && job->elements >= LEAST_GROUP_ELEMENTS);
    assert(job->windows[job->count - 1].first == job->windows->first &&
           job->windows[job->count - 1].count == job->windows->count);
    switch (job->windows->count) {
    case 2: sum_group(2, job); break;
    case 4: sum_group(4, job); break;
    case 6: sum_group(6, job); break;
    default: convolve_float(job); break; /* at an edge */
    }
}

void TIERED(quern_install_convolve_floats)(struct kernels *kernels)
{
    kernels->convolution.convolve[SUM_FLOAT] = convolve_float;
    kernels->convolution.convolve_planes = convolve_planes;
    kernels->convolution.convolve_group = convolve_float_group;
}
