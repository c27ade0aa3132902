/* Every driver and kernel against the plain loop. */
#include "tensor/view.h"
#include "unfold/oracle.h"

#define DRAW(random, ...)                                                                          \
    ((const int64_t[]){__VA_ARGS__})[random_bits(random) % COUNT_OF(((int64_t[]){__VA_ARGS__}))]

static const quern_dtype one_of_each_size[] = {QUERN_I8, QUERN_U16, QUERN_I32, QUERN_I64};

static quern_tensor random_source(uint64_t *random)
{
    quern_tensor src = {.dtype = (quern_dtype)random_between(random, QUERN_F32, QUERN_I64),
                        .layout = (quern_layout)random_between(random, QUERN_NCHW, QUERN_NHWC)};
    src.n = random_between(random, 1, 2);
    src.c = DRAW(random, 1, 1, 2, 3, 3, 4, 5, 8, 17, 33, 70);
    src.h = random_between(random, 1, DRAW(random, 4, 16, 40));
    src.w = random_between(random, 1, DRAW(random, 8, 40, 300));
    const struct dtype_info *info = quern_dtype_info(src.dtype);
    if (!info->is_float)
        src.zero_point = (int32_t)random_between(random, info->low < 0 ? -100 : 0, 100);
    return src;
}

static quern_unfold_params random_params(uint64_t *random)
{
    int64_t kernel = DRAW(random, 1, 2, 3, 3, 4, 5, 7, 8, 16);
    switch (random_bits(random) % 5) {
    case 0: return square_params(kernel, kernel, 1, 0);
    case 1: return square_params(kernel, random_between(random, 1, 2), 1, kernel / 2);
    default: break;
    }
    quern_unfold_params p = {0};
    p.kernel_h = DRAW(random, 1, 1, 2, 3, 5);
    p.kernel_w = kernel;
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

static void check_random_case(struct checker *checker)
{
    uint64_t *random = &checker->random;
    for (;;) {
        struct unfold_case c = {.src = random_source(random)};
        c.params = random_params(random);
        c.dst_layout = (quern_layout)random_between(random, QUERN_NCHW, QUERN_NHWC);
        c.src_spacing = (enum spacing)DRAW(random, DENSE, ENORMOUS, GAPS, SHUFFLED);
        c.dst_spacing = (enum spacing)DRAW(random, DENSE, ENORMOUS, GAPS, SHUFFLED);
        c.stream = random_bits(random) % 5 == 0;
        quern_tensor dst;
        if (quern_unfold_shape(&c.src, &c.params, &dst) == QUERN_OK &&
            dst.n * dst.c * dst.h * dst.w <= (is_emulated() ? 12000 : 100000)) {
            check_unfold(checker, &c);
            return;
        }
    }
}

static bool can_choose(const struct copy_kernels *kernels, enum copy_loop loop)
{
    if (loop <= RUNS_OF_128)
        return 1 << (loop - RUNS_OF_1) <= 2 * kernels->vector_bytes;
    return loop != SHIFTS_STREAMED || kernels->streams;
}

/* Names a loop that a vector tier has, and has not run for some element size; or gives NULL. */
static const char *unreached_loop(const struct checker *checker)
{
    for (int i = 0; i < checker->count; i++) {
        const struct copy_kernels *kernels = &checker->tiers[i]->copy;
        for (enum copy_loop loop = 0; kernels->vector_bytes > 1 && loop < COPY_LOOP_COUNT; loop++) {
            const int64_t *runs = checker->runs[i][loop];
            bool ran = runs[0] || (runs[1] && runs[2] && runs[4] && runs[8]);
            if (can_choose(kernels, loop) && !ran)
                return quern_copy_loop_name(kernels, loop);
        }
    }
    return NULL;
}

Test(unfold_geometry, random_cases_equal_the_plain_loop_and_reach_every_loop)
{
    struct checker checker = checker_create(5);
    int cases = 0;
    for (; cases < (is_emulated() ? 500 : 5000) || (cases < 20000 && unreached_loop(&checker));
         cases++)
        check_random_case(&checker);
    cr_expect_null(unreached_loop(&checker), "never ran: %s", unreached_loop(&checker));
    checker_destroy(&checker);
}

struct typical {
    const char *driver;
    quern_layout from, to;
    int64_t c, h, w, kernel, stride, dilation, pad;
};

/* Large enough for several tiles, in each direction that the driver cuts. */
static const struct typical typical_work[] = {
    {"planes, copied", QUERN_NCHW, QUERN_NCHW, 2, 70, 90, 3, 1, 1, 1},
    {"planes, copied", QUERN_NCHW, QUERN_NCHW, 1, 12, 401, 4, 1, 3, 5},
    {"planes, copied", QUERN_NCHW, QUERN_NCHW, 130, 7, 7, 3, 1, 1, 1},
    {"planes, copied", QUERN_NCHW, QUERN_NCHW, 3, 14, 14, 3, 1, 6, 6},
    {"planes, subsampled", QUERN_NCHW, QUERN_NCHW, 1, 90, 120, 5, 2, 1, 2},
    {"planes, subsampled", QUERN_NHWC, QUERN_NCHW, 3, 40, 70, 3, 1, 1, 1},
    {"planes, transposed", QUERN_NCHW, QUERN_NCHW, 2, 112, 112, 16, 16, 1, 0},
    {"planes, transposed", QUERN_NHWC, QUERN_NCHW, 3, 70, 70, 14, 14, 1, 0},
    {"planes, transposed", QUERN_NHWC, QUERN_NCHW, 70, 9, 14, 3, 1, 1, 1},
    {"pixels, direct", QUERN_NCHW, QUERN_NHWC, 3, 64, 96, 16, 16, 1, 0},
    {"pixels, staged", QUERN_NHWC, QUERN_NHWC, 3, 30, 40, 7, 2, 1, 3},
    {"pixels, staged", QUERN_NHWC, QUERN_NHWC, 8, 2, 800, 3, 2, 1, 1},
    {"pixels, staged, transposing", QUERN_NCHW, QUERN_NHWC, 40, 3, 150, 3, 1, 2, 2},
    {"pixels, staged, transposing", QUERN_NCHW, QUERN_NHWC, 300, 3, 70, 1, 1, 1, 0},
    {"pixels, direct", QUERN_NHWC, QUERN_NHWC, 100, 5, 6, 3, 1, 1, 1},
    {"one copy", QUERN_NCHW, QUERN_NCHW, 200, 7, 7, 7, 2, 1, 0},
    {"one copy", QUERN_NCHW, QUERN_NHWC, 200, 7, 7, 7, 1, 1, 0},
    {"one copy", QUERN_NHWC, QUERN_NHWC, 5, 40, 50, 1, 1, 1, 0},
};

Test(unfold_geometry, typical_work_takes_its_driver)
{
    struct checker checker = checker_create(6);
    for (size_t i = 0; i < COUNT_OF(typical_work); i++) {
        const struct typical *t = &typical_work[i];
        for (size_t size = 0; size < COUNT_OF(one_of_each_size); size++) {
            struct unfold_case c = {.src = {.dtype = one_of_each_size[size],
                                            .layout = t->from,
                                            .n = 1,
                                            .c = t->c,
                                            .h = t->h,
                                            .w = t->w,
                                            .zero_point = 77},
                                    .params =
                                        square_params(t->kernel, t->stride, t->dilation, t->pad),
                                    .dst_layout = t->to,
                                    .stream = (i + size) % 2};
            const char *driver = check_unfold(&checker, &c);
            cr_expect(strstr(driver, t->driver) || strstr(driver, "staged, plain C"),
                      "row %zu, size %zu took %s", i, size, driver);
        }
    }
    checker_destroy(&checker);
}

Test(unfold_geometry, small_windows_are_shuffled_by_vector_tiers)
{
    struct checker checker = checker_create(9);
    for (int64_t w = 1; w <= 70; w++) {
        struct unfold_case c = {.src = {.dtype = QUERN_U8,
                                        .layout = QUERN_NCHW,
                                        .n = 1,
                                        .c = 1,
                                        .h = 3,
                                        .w = w,
                                        .zero_point = 200},
                                .params = square_params(3, 1 + w % 2, 1, 1),
                                .dst_layout = QUERN_NHWC};
        const char *driver = check_unfold(&checker, &c);
        cr_expect_eq(strstr(driver, "shuffle") != NULL,
                     checker.tiers[checker.count - 1]->vector_bytes > 1, "took %s", driver);
    }
    checker_destroy(&checker);
}

Test(unfold_geometry, vector_tiers_replace_every_kernel)
{
    const struct copy_kernels *plain = &quern_kernels_of_tier(TIER_SCALAR)->copy;
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        const struct copy_kernels *own = &tier->copy;
        int replaced = (own->fill != plain->fill) + (own->copy_runs != plain->copy_runs) +
                       (own->subsample != plain->subsample) + (own->transpose != plain->transpose) +
                       (own->copy_shifted != plain->copy_shifted) + (own->shuffle_merge != NULL);
        cr_expect_eq(replaced, own == plain ? 0 : 6, "%s replaced %d", tier->name, replaced);
    }
}

/* Each is tried on either axis and on both, between all layouts. */
Test(unfold_geometry, extreme_steps_are_exact_in_little_memory)
{
    const int64_t big = INT64_MAX / 4;
    const struct {
        int64_t kernel, stride, dilation, before, after;
    } axes[] = {{1, INT64_MAX, 1, 0, 0},     {1, 1, INT64_MAX, 0, 0},
                {2, big, 1, big, big},       {3, 1, big, big, big},
                {2, big, big, big, 2 * big}, {1, INT64_MAX - 9, 1, INT64_MAX - 9, 0},
                {2, 1, big, 0, big},         {1, big, 1, 0, big},
                {2, 3, 1 << 20, 1 << 20, 0}, {1, 1, 1, 40, 40}};
    struct checker checker = checker_create(7);
    for (size_t i = 0; i < COUNT_OF(axes) * 12; i++) {
        struct unfold_case c = {.src = {.dtype = QUERN_I16,
                                        .layout = i & 1 ? QUERN_NCHW : QUERN_NHWC,
                                        .n = 2,
                                        .c = 2,
                                        .h = 5,
                                        .w = 9,
                                        .zero_point = -3},
                                .params = square_params(2, 1, 1, 1),
                                .dst_layout = i & 2 ? QUERN_NCHW : QUERN_NHWC};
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
        check_unfold(&checker, &c);
    }
    checker_destroy(&checker);
}

Test(unfold_geometry, kernels_too_wide_for_tables_go_line_by_line)
{
    struct checker checker = checker_create(8);
    for (int64_t stride = 1; stride <= 5; stride++) {
        struct unfold_case c = {.src = {.dtype = one_of_each_size[stride % 4],
                                        .layout = QUERN_NCHW,
                                        .n = 1,
                                        .c = 1,
                                        .h = 1,
                                        .w = 600 + 70 * stride,
                                        .zero_point = 9},
                                .params = {1, 600, 1, stride, 1, 1, 0, 3, 0, 0, {0}},
                                .dst_layout = QUERN_NCHW};
        cr_expect_str_eq(check_unfold(&checker, &c), "unfold lines");
    }
    checker_destroy(&checker);
}
