/* Every loop that a two-tap kernel can choose gives the reference's bytes, between guard pages. */
#include "base/dtype.h"
#include "simd/tiers.h"

enum { ROWS = 5, PLANES = 2, MOST_COLUMNS = 1024, MOST_CHANNELS = 4 * WIDEST_VECTOR };

struct job {
    struct tap_columns columns; /* as a caller gives them */
    struct blend_constants constants;
    struct tap column_taps[MOST_COLUMNS], rows[ROWS + 1];
    uint8_t tail_mask[MOST_CHANNELS + WIDEST_VECTOR];
};

static union weight random_weight(uint64_t *state, enum blend blend, bool vertical)
{
    const double t = random_real(state, 0, 0.999);
    const int one = blend == BLEND_Q7    ? 128
                    : blend == BLEND_Q10 ? 1024
                    : blend == BLEND_Q11 ? 2048
                                         : 64;
    const int16_t w = (int16_t)(t * one);
    const int16_t q15 = (int16_t)(t * -0x1p15);
    if (blend == BLEND_FLOAT || sums_corners(blend))
        return (union weight){.f32 = {(float)t, 1 - (float)t}};
    switch (blend) {
    case BLEND_Q10:
    case BLEND_Q11: return (union weight){.i16 = {(int16_t)(one - w), w}};
    case BLEND_HALVE: return (union weight){.i16 = {t < 0.5}};
    case BLEND_Q30: return (union weight){.i64 = (int64_t)(t * 0x1p30)};
    case BLEND_FLOAT64: return (union weight){.f64 = t};
    default: break;
    }
    if (blend == BLEND_Q7 && vertical)
        return (union weight){.i16 = {w}};
    if (blend == BLEND_Q6 || vertical)
        return (union weight){.i16 = {q15, q15}};
    return (union weight){.u8 = {(uint8_t)(one - w), (uint8_t)w}};
}

static void draw_taps(uint64_t *state, enum blend blend, bool vertical, double step, int64_t count,
                      struct tap *taps)
{
    const int32_t last = (int32_t)((double)count * step);
    for (int64_t k = 0; k < count; k++) {
        int32_t lo = (int32_t)((double)k * step);
        taps[k] = (struct tap){lo, lo + (blend != BLEND_NEAREST && lo < last),
                               random_weight(state, blend, vertical)};
    }
}

/* The pixels, widths and ratios that tell the loops apart. */
static void draw_job(uint64_t *state, enum blend blend, quern_dtype dtype, int64_t vector_bytes,
                     struct job *job)
{
    static const double steps[] = {0.5, 1.25, 2, 0.5, 1, 0.99};
    const int64_t size = dtype_bytes(dtype);
    const int64_t vector = vector_bytes / size;
    struct tap_columns *c = &job->columns;
    *c = (struct tap_columns){.taps = job->column_taps, .blend = blend, .dtype = dtype};
    switch (random_bits(state) % 5) {
    case 0: c->channels = vector * random_between(state, 1, 4); break;
    case 1: c->channels = random_between(state, 1, vector); break;
    case 2: c->channels = random_between(state, 1, vector / 2); break;
    default: c->channels = random_between(state, 1, 4); break;
    }
    c->count =
        random_between(state, 1, vector * (random_bits(state) % 2 ? 2 : 10) / c->channels + 2);
    c->pixel_stride =
        (c->channels + (random_bits(state) % 4 ? 0 : random_between(state, 1, 20))) * size;
    c->x_step = random_bits(state) % 3 ? random_real(state, 0.2, 3) : steps[random_bits(state) % 6];
    c->y_step = steps[random_bits(state) % 3];
    draw_taps(state, blend, false, c->x_step, c->count, job->column_taps);
    for (int64_t k = 0; c->x_step == 2 && k < c->count; k++)
        job->column_taps[k].weight = job->column_taps[0].weight;
    draw_taps(state, blend, true, c->y_step, ROWS + 1, job->rows);
    c->row_span = job->column_taps[c->count - 1].hi * c->pixel_stride + c->channels * size;
}

static void set_constants(struct job *job)
{
    const struct tap_columns *c = &job->columns;
    struct blend_constants *k = &job->constants;
    *k = (struct blend_constants){{0.5F, 3}, {0.75F, 5}, 0.5 / 0.75, .nudge = 32};
    if (c->blend == BLEND_CORNERS_STORED)
        k->from = k->to = (struct quantization){1, 0};
    if (c->blend == BLEND_DYADIC_DOWN)
        k->nudge = 0;
    if (c->blend == BLEND_DYADIC_EVEN || c->blend == BLEND_DYADIC_AWAY)
        k->nudge = 31;
    k->first_tail = c->channels / 16 * 16;
    k->tail_mask = job->tail_mask;
    for (int64_t i = 0; has_tail_rule(c->blend) && i < c->channels + WIDEST_VECTOR; i++)
        job->tail_mask[i] = i % c->channels >= k->first_tail ? 0xFF : 0;
}

/* Only the latest result may be run. */
static struct tap_columns prepared(const struct job *job, const struct kernels *tier)
{
    static _Alignas(CACHE_LINE) uint8_t table[1 << 18];
    struct tap_columns columns = job->columns;
    quern_two_tap_select(&columns, &tier->two_tap, &job->constants, PLANES);
    if (columns.table_bytes > (int64_t)sizeof table)
        cr_assert_fail("the table is too small");
    quern_two_tap_prepare(&columns, table);
    return columns;
}

static struct guarded run_job(const struct job *job, const struct kernels *tier, uint64_t seed)
{
    const struct tap_columns columns = prepared(job, tier);
    const quern_dtype dtype = job->columns.dtype;
    const int64_t row = row_bytes_of(&columns);
    const int64_t plane = (job->rows[ROWS].hi + 1) * columns.row_span;
    const int64_t bytes = PLANES * plane;
    struct guarded src =
        guarded_alloc((size_t)(bytes + max64(columns.least_read - columns.row_span, 0)), seed % 2);
    struct guarded dst = guarded_alloc((size_t)(row * ROWS * PLANES), seed / 2 % 2);
    struct guarded cache = guarded_alloc((size_t)two_tap_cache_bytes(row), false);
    random_bytes(&seed, cache.data, (size_t)two_tap_cache_bytes(row)); /* as scratch may be */
    random_bytes(&seed, src.data, (size_t)bytes);
    for (int64_t i = 0; holds_floats(dtype) && i < bytes; i += dtype_bytes(dtype))
        quern_store_element(dtype, src.data + i, random_real(&seed, -9, 9));
    columns.sweep(&(struct sweep){.columns = &columns,
                                  .constants = &job->constants,
                                  .rows = job->rows,
                                  .row_count = ROWS,
                                  .planes = PLANES,
                                  .src = src.data,
                                  .row_mask = -1,
                                  .src_row_stride = columns.row_span,
                                  .src_plane_stride = plane,
                                  .dst = dst.data,
                                  .dst_row_stride = row,
                                  .dst_plane_stride = ROWS * row,
                                  .cache = &(struct row_cache){cache.data, NO_ROW}});
    guarded_free(&src);
    guarded_free(&cache);
    return dst;
}

/* Draws jobs until each of `loops` has been chosen and compared. */
static void check_loops(uint64_t *state, const struct kernels *tier, enum blend blend,
                        quern_dtype dtype, uint64_t loops)
{
    static struct job job;
    const struct kernels *reference =
        dtype == QUERN_F16 ? f16_reference_tier() : quern_kernels_of_tier(TIER_SCALAR);
    for (int draw = 0; loops && draw < 100000; draw++) {
        draw_job(state, blend, dtype, tier->vector_bytes, &job);
        set_constants(&job);
        const struct tap_columns chosen = prepared(&job, tier);
        if (chosen.tier != &tier->two_tap || !(loops >> chosen.loop & 1) ||
            (chosen.dtype != dtype && chosen.loop < SWEEP_LOOP_COUNT))
            continue;
        const uint64_t seed = random_bits(state);
        struct guarded wanted = run_job(&job, reference, seed);
        struct guarded got = run_job(&job, tier, seed);
        cr_assert(!memcmp(got.data, wanted.data, (size_t)(row_bytes_of(&chosen) * ROWS * PLANES)),
                  "%s, blend %d, dtype %d: %s", tier->name, blend, dtype,
                  quern_two_tap_loop_name(chosen.loop));
        guarded_free(&wanted);
        guarded_free(&got);
        loops &= ~(UINT64_C(1) << chosen.loop);
    }
    for (enum two_tap_loop loop = 0; loop < LOOP_REFERENCE; loop++) {
        if (loops >> loop & 1)
            cr_expect_fail("%s, blend %d, dtype %d never chose %s", tier->name, blend, dtype,
                           quern_two_tap_loop_name(loop));
    }
}

Test(two_tap, every_loop_is_chosen_and_equals_the_reference)
{
    uint64_t state = 1;
    if (!next_vector_tier(NULL))
        cr_skip_test("this CPU has no vector tier");
    for (const struct kernels *tier = NULL; (tier = next_vector_tier(tier));) {
        for (int round = 0; round < (is_emulated() ? 1 : 4); round++) {
            check_loops(&state, tier, BLEND_NEAREST, QUERN_U8, tier->two_tap.doubling.loops);
            for (enum blend blend = 0; blend < BLEND_COUNT; blend++) {
                for (quern_dtype dtype = QUERN_F32; dtype <= QUERN_I64; dtype++)
                    check_loops(&state, tier, blend, dtype,
                                tier->two_tap.kernel[blend][dtype].loops);
            }
        }
    }
}

/* Whether bilinear or nearest on dense rows takes a tier's narrower kernels. */
static bool is_handed_over(const struct kernels *tier, enum blend blend, quern_dtype dtype,
                           int64_t channels, int64_t from, int64_t to)
{
    const int64_t pixel = channels * dtype_bytes(dtype);
    struct tap_columns columns = {.blend = blend,
                                  .dtype = dtype,
                                  .count = to,
                                  .channels = channels,
                                  .pixel_stride = pixel,
                                  .row_span = from * pixel,
                                  .x_step = (double)from / (double)to};
    quern_two_tap_select(&columns, &tier->two_tap, &(struct blend_constants){.gain = 1}, 64);
    cr_assert_not_null(columns.tier);
    return columns.tier == tier->two_tap.half_width;
}

Test(two_tap, avx512_hands_over_the_kinds_that_it_loses)
{
    for (const struct kernels *tier = NULL; (tier = next_vector_tier(tier));) {
        const bool wide = tier->isa == QUERN_ISA_AVX512;
        const bool lacks_vbmi = wide && tier != quern_kernels_of_tier(TIER_AVX512_VBMI);
        cr_expect_eq(is_handed_over(tier, BLEND_FLOAT, QUERN_F32, 1, 500, 300), wide);
        cr_expect_eq(is_handed_over(tier, BLEND_FLOAT, QUERN_F32, 1, 6, 12), wide);
        cr_expect_eq(is_handed_over(tier, BLEND_Q6, QUERN_U8, 1, 500, 300), lacks_vbmi);
        cr_expect_eq(is_handed_over(tier, BLEND_Q6, QUERN_U8, 1, 25, 50), lacks_vbmi);
        cr_expect_eq(is_handed_over(tier, BLEND_NEAREST, QUERN_F32, 1, 50, 100), wide);
        cr_expect_eq(is_handed_over(tier, BLEND_NEAREST, QUERN_F32, 1, 50, 150), lacks_vbmi);
        cr_expect_not(is_handed_over(tier, BLEND_FLOAT, QUERN_F32, 1, 300, 500));
        cr_expect_not(is_handed_over(tier, BLEND_Q6, QUERN_U8, 3, 500, 300));
    }
}
