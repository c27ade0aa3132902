/* Every driver and kernel against the plain loop. */
#include "fold/oracle.h"
#include "simd/fold/fold.h"
#include "simd/tiers.h"

#define DRAW(random, ...)                                                                          \
    ((const int64_t[]){__VA_ARGS__})[random_bits(random) % COUNT_OF(((int64_t[]){__VA_ARGS__}))]

static const quern_dtype floats[] = {QUERN_F32, QUERN_BF16, QUERN_F64, QUERN_F16};

/* Where the emulator rounds f16 wrongly, bf16 stands in for it. */
static quern_dtype float_dtype(uint64_t index)
{
    quern_dtype dtype = floats[index % COUNT_OF(floats)];
    return dtype == QUERN_F16 && f16_reference_tier()->vector_bytes > 1 ? QUERN_BF16 : dtype;
}

static quern_unfold_params random_params(uint64_t *random)
{
    int64_t kernel = DRAW(random, 1, 2, 3, 3, 4, 5, 7, 8, 16);
    switch (random_bits(random) % 5) {
    case 0: return square_windows(kernel, kernel, 1, 0);
    case 1: return square_windows(kernel, random_between(random, 1, 2), 1, kernel / 2);
    default: break;
    }
    quern_unfold_params p = {.kernel_w = kernel};
    p.kernel_h = DRAW(random, 1, 1, 2, 3, 5, 10);
    p.stride_h = DRAW(random, 1, 1, 2, 3, 4, 9);
    p.stride_w = DRAW(random, 1, 1, 1, 2, 2, 3, 4, 5, 8, 32);
    p.dilation_h = DRAW(random, 1, 1, 2, 3, 6);
    p.dilation_w = DRAW(random, 1, 1, 1, 2, 3, 6);
    int64_t *pads[] = {&p.pad_top, &p.pad_left, &p.pad_bottom, &p.pad_right};
    bool padded = random_bits(random) % 4;
    for (size_t i = 0; padded && i < COUNT_OF(pads); i++)
        *pads[i] = DRAW(random, 0, 0, 1, 1, 2, 3, 11);
    return p;
}

static struct fold_case random_case(uint64_t *random)
{
    for (;;) {
        struct fold_case c = {.params = random_params(random)};
        c.dst.dtype = float_dtype(random_bits(random));
        c.dst.layout = (quern_layout)random_between(random, QUERN_NCHW, QUERN_NHWC);
        c.dst.n = random_between(random, 1, 2);
        c.dst.c = DRAW(random, 1, 1, 2, 3, 3, 4, 5, 8, 17, 33, 70);
        c.dst.h = random_between(random, 1, DRAW(random, 4, 16, 40));
        c.dst.w = random_between(random, 1, DRAW(random, 8, 8, 40, 40, 300, 5000));
        c.src_layout = (quern_layout)random_between(random, QUERN_NCHW, QUERN_NHWC);
        c.src_spacing = (enum spacing)DRAW(random, DENSE, DENSE, PADDED, SPARSE, SHUFFLED);
        c.dst_spacing = (enum spacing)DRAW(random, DENSE, DENSE, PADDED, SPARSE, SHUFFLED);
        c.content = (enum content)DRAW(random, ORDINARY, ORDINARY, EXTREME, CLOSE);
        quern_tensor src;
        if (quern_unfold_shape(&c.dst, &c.params, &src) == QUERN_OK &&
            element_count(&src) + element_count(&c.dst) <= (is_emulated() ? 8000 : 40000))
            return c;
    }
}

Test(fold_geometry, random_cases_equal_the_plain_loop)
{
    uint64_t random = 17;
    for (int i = 0; i < (is_emulated() ? 200 : 3000); i++) {
        struct fold_case c = random_case(&random);
        check_fold(&c, &random);
    }
}

static const struct typical {
    const char *driver;
    quern_layout from, to;
    int64_t c, h, w, kernel, stride, dilation, pad;
} typical_work[] = {
    {"fold phases, over rows", QUERN_NCHW, QUERN_NCHW, 2, 40, 35, 3, 1, 1, 1},
    {"fold phases, over rows", QUERN_NCHW, QUERN_NCHW, 1, 70, 37, 5, 2, 1, 2},
    {"fold phases, over rows", QUERN_NCHW, QUERN_NCHW, 1, 85, 83, 16, 16, 1, 0},
    {"fold phases, over rows", QUERN_NCHW, QUERN_NHWC, 20, 9, 11, 3, 1, 2, 2},
    {"fold phases, over planes", QUERN_NCHW, QUERN_NCHW, 70, 5, 5, 3, 1, 1, 1},
    {"fold phases, over rows, in strips", QUERN_NCHW, QUERN_NCHW, 1, 2, 4300, 3, 2, 2, 2},
    {"fold phases, over rows, in strips", QUERN_NCHW, QUERN_NHWC, 40, 1, 170, 3, 3, 1, 1},
    {"fold windows, over rows", QUERN_NHWC, QUERN_NHWC, 3, 30, 20, 7, 2, 1, 3},
    {"fold windows, over rows, in strips", QUERN_NHWC, QUERN_NHWC, 64, 2, 70, 3, 1, 1, 1},
    {"fold windows, over taps", QUERN_NHWC, QUERN_NCHW, 3, 41, 45, 20, 20, 1, 0},
    {"fold windows, over taps", QUERN_NHWC, QUERN_NHWC, 3, 30, 21, 11, 4, 1, 2},
    {"fold windows, over planes", QUERN_NHWC, QUERN_NCHW, 5, 28, 42, 14, 14, 1, 0},
    {"fold windows, over planes", QUERN_NCHW, QUERN_NCHW, 70, 7, 7, 7, 1, 1, 0},
};

Test(fold_geometry, typical_work_takes_its_driver)
{
    uint64_t random = 18;
    for (size_t i = 0; i < COUNT_OF(typical_work) * (is_emulated() ? 1 : COUNT_OF(floats)); i++) {
        const struct typical *t = &typical_work[i % COUNT_OF(typical_work)];
        struct fold_case c = {.dst = {.dtype = float_dtype(i / COUNT_OF(typical_work)),
                                      .layout = t->to,
                                      .n = 1,
                                      .c = t->c,
                                      .h = t->h,
                                      .w = t->w},
                              .params = square_windows(t->kernel, t->stride, t->dilation, t->pad),
                              .src_layout = t->from};
        const char *driver = check_fold(&c, &random);
        cr_expect_str_eq(driver, t->driver, "case %zu took %s", i, driver);
    }
}

Test(fold_geometry, vector_tiers_replace_every_kernel)
{
    const struct fold_kernels *plain = quern_kernels_of_tier(TIER_SCALAR)->fold;
    for (const struct kernels *tier = NULL; (tier = next_vector_tier(tier));)
        cr_expect(tier->fold->sum != plain->sum && tier->fold->zip != plain->zip, "%s", tier->name);
}

/* Each is tried on either axis and on both, between all layouts. */
Test(fold_geometry, extreme_steps_are_exact)
{
    const int64_t big = INT64_MAX / 4;
    const struct {
        int64_t kernel, stride, dilation, before, after;
    } axes[] = {{1, INT64_MAX, 1, 0, 0},     {1, 1, INT64_MAX, 0, 0},
                {2, big, 1, big, big},       {3, 1, big, big, big},
                {2, big, big, big, 2 * big}, {1, INT64_MAX - 9, 1, INT64_MAX - 9, 0},
                {2, 1, big, 0, big},         {1, big, 1, 0, big},
                {2, 3, 1 << 20, 1 << 20, 0}, {2, big, big - 1, big, 2 * big}};
    uint64_t random = 19;
    for (size_t i = 0; i < COUNT_OF(axes) * 12; i++) {
        struct fold_case c = {.dst = {.dtype = QUERN_F32,
                                      .layout = i & 1 ? QUERN_NCHW : QUERN_NHWC,
                                      .n = 2,
                                      .c = 2,
                                      .h = 5,
                                      .w = 9},
                              .params = square_windows(2, 1, 1, 1),
                              .src_layout = i & 2 ? QUERN_NCHW : QUERN_NHWC};
        quern_unfold_params *p = &c.params;
        size_t a = i / 12;
        if (i / 4 % 3 != 0) {
            p->kernel_h = axes[a].kernel, p->stride_h = axes[a].stride;
            p->dilation_h = axes[a].dilation;
            p->pad_top = axes[a].before, p->pad_bottom = axes[a].after;
        }
        if (i / 4 % 3 != 1) {
            p->kernel_w = axes[a].kernel, p->stride_w = axes[a].stride;
            p->dilation_w = axes[a].dilation;
            p->pad_left = axes[a].before, p->pad_right = axes[a].after;
        }
        check_fold(&c, &random);
    }
}

Test(fold_geometry, rows_too_large_for_tables_go_element_by_element)
{
    uint64_t random = 20;
    for (uint64_t i = 0; i < (is_emulated() ? 1 : COUNT_OF(floats)); i++) {
        struct fold_case c = {
            .dst =
                {.dtype = float_dtype(i), .layout = QUERN_NHWC, .n = 1, .c = 16400, .h = 2, .w = 3},
            .params = {2, 2, 1, 2, 1, 2, 1, 0, 0, 2, {0}},
            .src_layout = QUERN_NCHW};
        cr_expect_str_eq(check_fold(&c, &random), "fold elements, over rows");
    }
}
