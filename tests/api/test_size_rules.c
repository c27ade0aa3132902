/* The size rules, on sizes whose answers come from the models' own code. */
#include <quern/preset.h>

#include "support/fp_modes.h"
#include "support/support.h"

#define EXPECT_SIZE(size, height, width)                                                           \
    cr_expect((size).h == (height) && (size).w == (width), "got %ld x %ld, not %ld x %ld",         \
              (long)(size).h, (long)(size).w, (long)(height), (long)(width))

enum { MAX_LENGTH = 1 << 24 };

/* An image, and what a rule makes of it. Each is tried both ways up. */
struct example {
    int64_t h, w, resized_h, resized_w;
};

typedef quern_status rule_fn(int64_t h, int64_t w, quern_size *resized);

static quern_status torchvision_800_1333(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_short_side(h, w, 800, 1333, QUERN_ROUND_AS_TORCHVISION, resized);
}

static quern_status torchvision_256(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_short_side(h, w, 256, 0, QUERN_ROUND_AS_TORCHVISION, resized);
}

static quern_status detr(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_short_side(h, w, 800, 1333, QUERN_ROUND_AS_DETR, resized);
}

static quern_status torchvision_long_1024(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_long_side(h, w, 1024, QUERN_ROUND_AS_TORCHVISION, resized);
}

static quern_status sam(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_long_side(h, w, 1024, QUERN_ROUND_AS_SAM, resized);
}

static quern_status qwen(int64_t h, int64_t w, quern_size *resized)
{
    return quern_size_by_pixel_budget(h, w, 28, 3136, 1003520, resized);
}

static quern_status yolo(int64_t h, int64_t w, quern_size *output)
{
    return quern_size_by_smallest_rectangle(h, w, 640, 640, 32, output, NULL);
}

static void expect_examples(rule_fn *rule, const struct example *examples)
{
    for (const struct example *example = examples; example->h; example++) {
        quern_size size;
        ASSERT_OK(rule(example->h, example->w, &size));
        EXPECT_SIZE(size, example->resized_h, example->resized_w);
        ASSERT_OK(rule(example->w, example->h, &size));
        EXPECT_SIZE(size, example->resized_w, example->resized_h);
    }
}

#define EXPECT_EXAMPLES(rule, ...) expect_examples(rule, (struct example[]){__VA_ARGS__, {0}})

Test(size_rules, short_side_as_torchvision)
{
    EXPECT_EXAMPLES(torchvision_256, {427, 640, 256, 383}, {256, 256, 256, 256},
                    {3, 1000, 256, 85333});
    EXPECT_EXAMPLES(torchvision_800_1333, {480, 640, 800, 1066}, {300, 300, 800, 800},
                    {375, 1242, 402, 1333}, {333, 1000, 443, 1333}, {800, 1334, 799, 1333},
                    {105, 265, 528, 1333});
}

Test(size_rules, short_side_as_detr)
{
    EXPECT_EXAMPLES(detr, {480, 640, 800, 1066}, {300, 300, 800, 800}, {375, 1242, 402, 1333},
                    {333, 1000, 444, 1333}, {800, 1334, 799, 1333}, {105, 265, 528, 1332});
}

Test(size_rules, long_side)
{
    EXPECT_EXAMPLES(torchvision_long_1024, {427, 641, 682, 1024}, {300, 451, 681, 1024},
                    {7, 7, 1024, 1024}, {3, 2048, 1, 1024});
    EXPECT_EXAMPLES(sam, {427, 641, 682, 1024}, {300, 451, 681, 1024}, {7, 7, 1024, 1024},
                    {3, 2048, 2, 1024}, {5, 2048, 3, 1024}, {480, 641, 767, 1024});
}

Test(size_rules, pixel_budget)
{
    EXPECT_EXAMPLES(qwen, {427, 640, 420, 644}, {70, 98, 56, 112}, {1, 1, 56, 56},
                    {10, 300, 28, 308}, {2, 400, 28, 812}, {1080, 1920, 728, 1316},
                    {3000, 3000, 980, 980}, {100, 20000, 56, 14140});
    quern_size size;
    ASSERT_OK(quern_size_by_pixel_budget(5, 900, 16, 0, 0, &size));
    EXPECT_SIZE(size, 16, 896);
}

Test(size_rules, smallest_rectangle)
{
    EXPECT_EXAMPLES(yolo, {769, 1280, 384, 640}, {427, 640, 448, 640}, {50, 50, 640, 640},
                    {1, 5000, 32, 640});
    quern_size output;
    quern_placement place;
    ASSERT_OK(quern_size_by_smallest_rectangle(769, 1280, 640, 640, 32, &output, &place));
    EXPECT_SIZE(place, 384, 640);
    cr_expect(place.top == 0 && place.left == 0);
    ASSERT_OK(quern_size_by_smallest_rectangle(640, 427, 640, 640, 32, &output, &place));
    EXPECT_SIZE(place, 640, 427);
    cr_expect(place.top == 0 && place.left == 10);
}

Test(size_rules, keep_a_side_that_would_round_to_nothing)
{
    EXPECT_EXAMPLES(torchvision_800_1333, {1, 5000, 1, 1333});
    EXPECT_EXAMPLES(detr, {1, 5332, 1, 1333});
    EXPECT_EXAMPLES(torchvision_long_1024, {1, 5000, 1, 1024});
    EXPECT_EXAMPLES(sam, {1, 5000, 1, 1024});
}

Test(size_rules, ignore_the_callers_floating_point_mode)
{
    rule_fn *const rules[] = {detr, sam, qwen, yolo};
    const int roundings[] = {FE_UPWARD, FE_DOWNWARD};
    uint64_t seed = 1;
    for (size_t i = 0; i < 4000; i++) {
        int64_t h = random_between(&seed, 20, 3000);
        int64_t w = random_between(&seed, 20, 3000);
        rule_fn *rule = rules[i % COUNT_OF(rules)];
        int rounding = roundings[random_between(&seed, 0, 1)];
        quern_size usual;
        quern_size unusual;
        ASSERT_OK(rule(h, w, &usual));
        enter_unusual_fp_mode(rounding);
        quern_status status = rule(h, w, &unusual);
        cr_assert(leave_unusual_fp_mode(rounding));
        ASSERT_OK(status);
        EXPECT_SIZE(unusual, usual.h, usual.w);
    }
}

Test(size_rules, refuse_by_name_and_write_nothing)
{
    const quern_status bad = QUERN_INVALID_ARGUMENT;
    quern_size size = {-1, -1};
    rule_fn *const rules[] = {torchvision_256, detr, sam, qwen, yolo};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        EXPECT_REFUSED(rules[i](0, 5, &size), bad, "h is 0");
        EXPECT_REFUSED(rules[i](5, INT64_MAX, &size), QUERN_TOO_LARGE, "w is");
        EXPECT_REFUSED(rules[i](5, 5, NULL), bad, "is NULL");
    }
    EXPECT_REFUSED(quern_size_by_short_side(5, 5, 0, 0, 0, &size), bad, "short_side is 0");
    EXPECT_REFUSED(quern_size_by_short_side(5, 5, 5, -1, 0, &size), bad, "long_side is -1");
    EXPECT_REFUSED(quern_size_by_short_side(5, 5, 5, 0, QUERN_ROUND_AS_SAM, &size), bad,
                   "rounding is 2");
    EXPECT_REFUSED(quern_size_by_long_side(5, 5, 0, 0, &size), bad, "long_side is 0");
    EXPECT_REFUSED(quern_size_by_long_side(5, 5, 5, QUERN_ROUND_AS_DETR, &size), bad,
                   "rounding is 1");
    EXPECT_REFUSED(torchvision_256(1, MAX_LENGTH, &size), QUERN_TOO_LARGE, "would be resized to");
    EXPECT_REFUSED(quern_size_by_pixel_budget(5, 5, 0, 0, 0, &size), bad, "multiple is 0");
    EXPECT_REFUSED(quern_size_by_pixel_budget(5, 5, 1, 9, 8, &size), bad, "min_pixels is 9");
    EXPECT_REFUSED(quern_size_by_pixel_budget(5, 5, 1, 0, -1, &size), bad, "max_pixels is -1");
    EXPECT_REFUSED(quern_size_by_pixel_budget(5, 5, 1, INT64_MAX, 0, &size), QUERN_TOO_LARGE,
                   "min_pixels");
    EXPECT_REFUSED(qwen(2, 401, &size), bad, "aspect ratio");
    EXPECT_REFUSED(quern_size_by_smallest_rectangle(5, 5, 0, 5, 1, &size, NULL), bad, "max_h is 0");
    EXPECT_REFUSED(quern_size_by_smallest_rectangle(5, 5, 5, 0, 1, &size, NULL), bad, "max_w is 0");
    EXPECT_REFUSED(quern_size_by_smallest_rectangle(5, 5, 5, 5, 0, &size, NULL), bad, "multiple");
    EXPECT_SIZE(size, -1, -1);
}
