#include "simd/tiers.h"

#include "runtime/context_state.h"

const struct kernels *next_tier(const struct kernels *tier)
{
    if (is_emulated())
        return tier ? NULL : quern_kernels_for(QUERN_ISA_AUTO);
    bool passed = !tier;
    for (enum tier each = TIER_SCALAR; each < TIER_COUNT; each++) {
        const struct kernels *kernels = quern_kernels_of_tier(each);
        if (kernels && passed)
            return kernels;
        passed |= kernels == tier;
    }
    return NULL;
}

const struct kernels *next_vector_tier(const struct kernels *tier)
{
    tier = next_tier(tier);
    return tier && tier->isa == QUERN_ISA_SCALAR ? next_tier(tier) : tier;
}

bool must_fuse(const struct kernels *tier)
{
    return tier->isa != QUERN_ISA_PORTABLE || tier->pixels.has_fast_formulas;
}

static bool misrounds_f16(void)
{
#if defined(__x86_64__)
    if (is_emulated() && quern_cpu_has(TIER_AVX512)) {
        float halves = 1 + 0x1p-11F; /* a tie between 0x3C00 and the next */
        __asm__("vcvtps2ph $0, %0, %0" : "+x"(halves));
        uint16_t first = 0;
        memcpy(&first, &halves, sizeof first);
        return first != 0x3C00;
    }
#endif
    return false;
}

const struct kernels *f16_reference_tier(void)
{
    return quern_kernels_of_tier(misrounds_f16() ? TIER_AVX2 : TIER_SCALAR);
}

quern_context *context_of(const struct kernels *kernels)
{
    quern_context *context = NULL;
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 1, .isa = kernels->isa}, &context));
    context->kernels = kernels;
    return context;
}

/* ---- Counting ---- */

static const struct kernels *counted;
static struct calls *counts;

static void count(int64_t *calls)
{
    ++*calls;
    counts->total++;
}

static void count_sweep(const struct sweep *sweep)
{
    const struct tap_columns *columns = sweep->columns;
    const bool own = columns->tier->vector_bytes == counted->vector_bytes;
    const struct two_tap_kernels *tier = own ? &counted->two_tap : counted->two_tap.half_width;
    const bool doubles = has_loop(&tier->doubling, columns->loop);
    counts->total++;
    (doubles ? &tier->doubling : &tier->kernel[columns->blend][columns->dtype])->sweep(sweep);
}

static void count_singly(const struct sweep *sweep)
{
    count(&counts->singly);
    counted->two_tap.singly(sweep);
}

static void count_two_tap(struct two_tap_kernels *tier)
{
    tier->singly = tier->singly ? count_singly : NULL;
    tier->doubling.sweep = count_sweep;
    for (int blend = 0; blend < BLEND_COUNT; blend++) {
        for (int dtype = 0; dtype <= QUERN_I64; dtype++) {
            if (tier->kernel[blend][dtype].sweep)
                tier->kernel[blend][dtype].sweep = count_sweep;
        }
    }
}

static bool is_vector(enum sum sum)
{
    return counted->convolution.convolve[sum] !=
           quern_kernels_of_tier(TIER_SCALAR)->convolution.convolve[sum];
}

static void count_sums(const struct convolution *job, int64_t *calls)
{
    for (int64_t i = 0; i < job->count; i++)
        counts->products += job->windows[i].count * job->elements;
    counts->prefetching += job->table_end != NULL;
    if (calls)
        count(calls);
}

#define DEFINE_COUNT_CONVOLVE(name, sum)                                                           \
    static void name(const struct convolution *job)                                                \
    {                                                                                              \
        count_sums(job, is_vector(sum) ? &counts->convolve[sum][job->dtype] : NULL);               \
        counted->convolution.convolve[sum](job);                                                   \
    }

DEFINE_COUNT_CONVOLVE(count_float, SUM_FLOAT)
DEFINE_COUNT_CONVOLVE(count_fixed16, SUM_FIXED16)
DEFINE_COUNT_CONVOLVE(count_fixed22, SUM_FIXED22)
DEFINE_COUNT_CONVOLVE(count_to_q6, SUM_TO_Q6)
DEFINE_COUNT_CONVOLVE(count_from_q6, SUM_FROM_Q6)

#define DEFINE_COUNT_PAIRS(name, sum)                                                              \
    static void name(const struct convolution *job)                                                \
    {                                                                                              \
        count_sums(job, &counts->convolve_pairs[sum][job->pair_loop]);                             \
        counted->convolution.convolve_pairs[sum](job);                                             \
    }

DEFINE_COUNT_PAIRS(count_pairs16, SUM_FIXED16)
DEFINE_COUNT_PAIRS(count_pairs22, SUM_FIXED22)
DEFINE_COUNT_PAIRS(count_q6_pairs, SUM_FROM_Q6)

#define DEFINE_COUNT_QUADS(name, sum)                                                              \
    static void name(const struct convolution *job)                                                \
    {                                                                                              \
        count_sums(job, &counts->convolve_quads[sum]);                                             \
        counted->convolution.convolve_quads[sum](job);                                             \
    }

DEFINE_COUNT_QUADS(count_quads16, SUM_FIXED16)
DEFINE_COUNT_QUADS(count_quads22, SUM_FIXED22)

static void count_to_quad_columns(const struct band *band, const uint8_t *const *rows,
                                  int64_t offset)
{
    count(&counts->to_quad_columns[band->pitch]);
    counted->convolution.to_quad_columns(band, rows, offset);
}

static void count_group(const struct convolution *job)
{
    count_sums(job, &counts->convolve_group);
    counted->convolution.convolve_group(job);
}

static void count_planes(const struct convolution *job, int64_t plane_stride)
{
    counts->products += job->count * job->windows->count * job->elements;
    count(&counts->convolve_planes);
    counted->convolution.convolve_planes(job, plane_stride);
}

#define DEFINE_COUNT_BANDS(kind)                                                                   \
    static void count_##kind##_to_columns(const struct band *band, const uint8_t *const *rows,     \
                                          int64_t offset)                                          \
    {                                                                                              \
        count(&counts->kind##_to_columns[band->pairing]);                                          \
        counted->convolution.kind.to_columns(band, rows, offset);                                  \
    }                                                                                              \
    static void count_##kind##_to_rows(const struct band *band, uint8_t *dst, int64_t dst_stride)  \
    {                                                                                              \
        count(&counts->kind##_to_rows);                                                            \
        counted->convolution.kind.to_rows(band, dst, dst_stride);                                  \
    }

DEFINE_COUNT_BANDS(floats)
DEFINE_COUNT_BANDS(bytes)
DEFINE_COUNT_BANDS(q6)

static void count_cast_from_floats(const struct cast *how, void *dst, const float *src,
                                   int64_t elements)
{
    count(&counts->cast_from_floats[how->dtype]);
    counted->pixels.cast_from_floats(how, dst, src, elements);
}

static void count_cast_to_floats(quern_dtype dtype, float *dst, const uint8_t *src,
                                 int64_t elements)
{
    count(&counts->cast_to_floats[dtype]);
    counted->pixels.cast_to_floats(dtype, dst, src, elements);
}

/* A plan first tries each formula on a row of every level, which is not a use. */
static void count_normalize(const struct normalizer *how, uint8_t *dst, int64_t plane_stride,
                            const uint8_t *src, int64_t pixels)
{
    if (pixels != 256)
        count(&counts->normalize[how->dtype][how->formula][how->out_channels]);
    counted->pixels.normalize(how, dst, plane_stride, src, pixels);
}

/* An entry that the tier left in plain C is not counted, and so shows as never reached. */
#define COUNT_IF_VECTOR(entry, counter)                                                            \
    (counting.entry = kernels->entry == scalar->entry ? kernels->entry : (counter))

quern_context *counting_context_of(const struct kernels *kernels, struct calls *calls)
{
    static struct kernels counting;
    const struct kernels *scalar = quern_kernels_of_tier(TIER_SCALAR);
    counted = kernels;
    counting = *kernels;
    counting.half_width = NULL; /* whose convolutions would not be counted */
    counts = memset(calls, 0, sizeof *calls);
    count_two_tap(&counting.two_tap);
    if (kernels->two_tap.half_width) {
        static struct two_tap_kernels half_width;
        half_width = *kernels->two_tap.half_width;
        count_two_tap(&half_width);
        counting.two_tap.half_width = &half_width;
    }
    counting.convolution.convolve[SUM_FLOAT] = count_float;
    counting.convolution.convolve[SUM_FIXED16] = count_fixed16;
    counting.convolution.convolve[SUM_FIXED22] = count_fixed22;
    counting.convolution.convolve[SUM_TO_Q6] = count_to_q6;
    counting.convolution.convolve[SUM_FROM_Q6] = count_from_q6;
    COUNT_IF_VECTOR(convolution.convolve_quads[SUM_FIXED16], count_quads16);
    COUNT_IF_VECTOR(convolution.convolve_quads[SUM_FIXED22], count_quads22);
    COUNT_IF_VECTOR(convolution.to_quad_columns, count_to_quad_columns);
    COUNT_IF_VECTOR(convolution.convolve_group, count_group);
    COUNT_IF_VECTOR(convolution.convolve_planes, count_planes);
    COUNT_IF_VECTOR(convolution.q6.to_columns, count_q6_to_columns);
    COUNT_IF_VECTOR(convolution.q6.to_rows, count_q6_to_rows);
    COUNT_IF_VECTOR(convolution.convolve_pairs[SUM_FROM_Q6], count_q6_pairs);
    COUNT_IF_VECTOR(convolution.convolve_pairs[SUM_FIXED16], count_pairs16);
    COUNT_IF_VECTOR(convolution.convolve_pairs[SUM_FIXED22], count_pairs22);
    COUNT_IF_VECTOR(convolution.floats.to_columns, count_floats_to_columns);
    COUNT_IF_VECTOR(convolution.floats.to_rows, count_floats_to_rows);
    COUNT_IF_VECTOR(convolution.bytes.to_columns, count_bytes_to_columns);
    COUNT_IF_VECTOR(convolution.bytes.to_rows, count_bytes_to_rows);
    COUNT_IF_VECTOR(pixels.cast_from_floats, count_cast_from_floats);
    COUNT_IF_VECTOR(pixels.cast_to_floats, count_cast_to_floats);
    COUNT_IF_VECTOR(pixels.normalize, count_normalize);
    return context_of(&counting);
}
