/* Finding presets, and arranging a batch by one. */
#include <math.h>
#include <quern/preset.h>

#include "support/support.h"

#define IMAGE(height, width)                                                                       \
    {                                                                                              \
        .n = 1, .h = (height), .w = (width)                                                        \
    }

static quern_preset preset_called(const char *name)
{
    quern_preset preset;
    ASSERT_OK(quern_preset_find(name, &preset));
    return preset;
}

static quern_status measure(const quern_preset *preset, size_t count, const quern_tensor *images,
                            quern_shape *shape)
{
    return quern_preset_arrange(preset, count, images, NULL, NULL, NULL, NULL, shape);
}

/* `dims` has four entries, with 0 past the rank. */
static void expect_shape(const quern_preset *preset, size_t count, const quern_tensor *images,
                         const int64_t *dims)
{
    quern_shape shape;
    ASSERT_OK(measure(preset, count, images, &shape));
    cr_expect_eq(shape.rank, dims[3] ? 4 : 2);
    for (int i = 0; i < 4; i++)
        cr_expect_eq(shape.dims[i], dims[i], "dimension %d is %ld, not %ld", i, (long)shape.dims[i],
                     (long)dims[i]);
}

#define EXPECT_SHAPE(preset, count, images, ...)                                                   \
    expect_shape(&(preset), count, images, (int64_t[4]){__VA_ARGS__})

Test(presets, each_listed_name_is_found)
{
    size_t count = 0;
    for (; quern_preset_name(count); count++)
        cr_expect_str_eq(preset_called(quern_preset_name(count)).name, quern_preset_name(count));
    cr_expect_geq(count, 10);
    cr_expect_null(quern_preset_name(SIZE_MAX));
    cr_expect_str_eq(preset_called("YOLO_rect").name, "yolo-rect");
}

Test(presets, an_unknown_name_gets_the_whole_list)
{
    quern_preset preset;
    for (size_t i = 0; quern_preset_name(i); i++)
        EXPECT_REFUSED(quern_preset_find("resnet", &preset), QUERN_INVALID_ARGUMENT,
                       quern_preset_name(i));
    EXPECT_REFUSED(quern_preset_find("cli", &preset), QUERN_INVALID_ARGUMENT, "no preset \"cli\"");
    EXPECT_REFUSED(quern_preset_find("clips", &preset), QUERN_INVALID_ARGUMENT, "no preset");
    EXPECT_REFUSED(quern_preset_find(NULL, &preset), QUERN_INVALID_ARGUMENT, "name is NULL");
    EXPECT_REFUSED(quern_preset_find("clip", NULL), QUERN_INVALID_ARGUMENT, "preset is NULL");
}

Test(arrange, destinations_follow_each_other_in_the_presets_format)
{
    const quern_preset preset = {.size = {2, 5},
                                 .dtype = QUERN_I8,
                                 .layout = QUERN_NHWC,
                                 .c = 4,
                                 .scale = 2,
                                 .zero_point = 3};
    const quern_tensor images[] = {{.n = 2, .h = 9, .w = 9}, IMAGE(30, 7)};
    int8_t data[3][2][5][4];
    quern_tensor dsts[2];
    quern_shape shape;
    ASSERT_OK(quern_preset_arrange(&preset, 2, images, NULL, data, dsts, NULL, &shape));
    EXPECT_SHAPE(preset, 2, images, 3, 2, 5, 4);
    cr_expect_eq(shape.bytes, sizeof data);
    cr_expect(dsts[0].data == data[0] && dsts[0].n == 2);
    cr_expect(dsts[1].data == data[2] && dsts[1].n == 1);
    cr_expect(dsts[1].dtype == QUERN_I8 && dsts[1].layout == QUERN_NHWC && dsts[1].c == 4 &&
              dsts[1].h == 2 && dsts[1].w == 5 && dsts[1].scale == 2 && dsts[1].zero_point == 3);

    ASSERT_OK(quern_preset_arrange(&preset, 2, images, NULL, NULL, dsts, NULL, NULL));
    cr_expect_null(dsts[1].data);
    EXPECT_SHAPE(preset, 0, NULL, 0, 2, 5, 4);
}

Test(arrange, the_smallest_rectangle_is_for_images_of_one_size)
{
    const quern_preset preset = preset_called("yolo-rect");
    const quern_tensor images[] = {IMAGE(769, 1280), IMAGE(769, 1280), IMAGE(768, 1280)};
    EXPECT_SHAPE(preset, 2, images, 2, 3, 384, 640);
    EXPECT_SHAPE(preset, 3, images, 3, 3, 640, 640);
}

Test(arrange, a_side_rule_pads_to_the_largest_or_to_the_size)
{
    quern_preset preset = {.rule = QUERN_SIZE_LONG_SIDE, .long_side = 100};
    const quern_tensor images[] = {IMAGE(10, 50), IMAGE(30, 40), IMAGE(50, 10)};
    EXPECT_SHAPE(preset, 2, images, 2, 3, 75, 100);
    EXPECT_SHAPE(preset, 3, images, 3, 3, 100, 100);
    preset.multiple = 32;
    EXPECT_SHAPE(preset, 2, images, 2, 3, 96, 128);
    preset.size = (quern_size){80, 101};
    EXPECT_SHAPE(preset, 2, images, 2, 3, 80, 101);
    EXPECT_REFUSED(measure(&preset, 3, images, NULL), QUERN_INVALID_ARGUMENT,
                   "image 2: preset.size is 80 x 101");
}

Test(arrange, regions_follow_the_rule)
{
    const quern_tensor images[] = {IMAGE(480, 640), IMAGE(1000, 333)};
    quern_region regions[2];
    quern_preset preset = preset_called("detr");
    EXPECT_SHAPE(preset, 2, images, 2, 3, 1333, 1066);
    ASSERT_OK(quern_preset_arrange(&preset, 2, images, NULL, NULL, NULL, regions, NULL));
    cr_expect(regions[0].h == 800 && regions[0].w == 1066 && regions[0].top == 0);
    cr_expect(regions[1].h == 1333 && regions[1].w == 444 && regions[1].left == 0);

    preset = preset_called("yolo-rect");
    ASSERT_OK(quern_preset_arrange(&preset, 1, &images[1], NULL, NULL, NULL, regions, NULL));
    cr_expect(regions[0].top == 0 && regions[0].left == 5);
    cr_expect(regions[0].h == 640 && regions[0].w == 213);
    ASSERT_OK(quern_preset_arrange(&preset, 2, images, NULL, NULL, NULL, regions, NULL));
    cr_expect(regions[0].h == 0 && regions[0].w == 0);
}

Test(arrange, patches_of_pictures_and_videos_are_one_array)
{
    quern_preset preset = preset_called("qwen2-vl");
    const quern_tensor images[] = {IMAGE(70, 98), {.n = 3, .h = 60, .w = 60}};
    static float data[4 * 8 + 2 * 4 * 4][1176];
    quern_tensor dsts[2];
    EXPECT_SHAPE(preset, 2, images, COUNT_OF(data), 1176);
    ASSERT_OK(quern_preset_arrange(&preset, 2, images, NULL, data, dsts, NULL, NULL));
    cr_expect(dsts[0].n == 2 && dsts[0].h == 56 && dsts[0].w == 112);
    cr_expect(dsts[1].n == 4 && dsts[1].h == 56 && dsts[1].w == 56 && dsts[1].data == data[32]);

    preset.params.patch_h = preset.params.patch_w = 16; /* the multiple follows: 64 x 96 */
    EXPECT_SHAPE(preset, 1, images, 24, 1536);
    preset.size = (quern_size){32, 64};
    EXPECT_SHAPE(preset, 1, images, 8, 1536);
    preset.size.w = 48;
    EXPECT_REFUSED(measure(&preset, 1, images, NULL), QUERN_INVALID_ARGUMENT, "whole blocks");
    preset.params.patch_w = 0;
    EXPECT_REFUSED(measure(&preset, 1, images, NULL), QUERN_INVALID_ARGUMENT, "patch_w is 0");
}

Test(arrange, a_rule_takes_the_size_of_a_box)
{
    quern_preset preset = {.rule = QUERN_SIZE_LONG_SIDE, .long_side = 100};
    preset.params.resize.box = (quern_box){0, 0, 10, 40};
    const quern_tensor images[] = {IMAGE(60, 60), IMAGE(60, 60)};
    quern_box boxes[] = {{5.5, 10, 55.25, 19.75}, {0, 0, 0, 0}};
    quern_region regions[2];
    ASSERT_OK(quern_preset_arrange(&preset, 2, images, boxes, NULL, NULL, regions, NULL));
    cr_expect(regions[0].h == 20 && regions[0].w == 100 && regions[0].box.right == 55.25);
    cr_expect(regions[1].h == 100 && regions[1].w == 25 && regions[1].box.right == 10);

    const quern_box wrong[] = {{0, 0, 61, 5}, {-1, 0, 5, 5}, {5, 0, 5, 5}, {NAN, 0, 5, 5}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        boxes[1] = wrong[i];
        EXPECT_REFUSED(quern_preset_arrange(&preset, 2, images, boxes, NULL, NULL, NULL, NULL),
                       QUERN_INVALID_ARGUMENT, "image 1: box is left");
        cr_expect_eq(quern_last_error_index(), 1);
    }
}

#define EXPECT_CHANGE_REFUSED(change, status, words)                                               \
    do {                                                                                           \
        quern_preset preset = preset_called("clip");                                               \
        quern_tensor images[] = {IMAGE(5, 5), IMAGE(6, 7)};                                        \
        quern_tensor dsts[2] = {0};                                                                \
        quern_shape shape = {0};                                                                   \
        (change);                                                                                  \
        EXPECT_REFUSED(quern_preset_arrange(&preset, 2, images, NULL, NULL, dsts, NULL, &shape),   \
                       status, words);                                                             \
        cr_expect(dsts[0].n == 0 && shape.rank == 0);                                              \
    } while (0)

Test(arrange, refusals_name_the_field_and_write_nothing)
{
    const quern_status bad = QUERN_INVALID_ARGUMENT;
    EXPECT_CHANGE_REFUSED(images[1].h = 0, bad, "image 1: image.h is 0");
    EXPECT_CHANGE_REFUSED(images[1].w = INT64_MAX, QUERN_TOO_LARGE, "image 1: image.w");
    EXPECT_CHANGE_REFUSED(images[1].n = 0, bad, "image 1: image.n is 0");
    EXPECT_CHANGE_REFUSED(preset.size.w = 0, bad, "preset.size.w is 0");
    EXPECT_CHANGE_REFUSED(preset.rule = 5, bad, "preset.rule is 5");
    EXPECT_CHANGE_REFUSED(preset.rule = QUERN_SIZE_SHORT_SIDE, bad, "short_side is 0");
    EXPECT_CHANGE_REFUSED(preset.multiple = -1, bad, "preset.multiple is -1");
    EXPECT_CHANGE_REFUSED(preset.dtype = 99, bad, "preset.dtype is 99");
    EXPECT_CHANGE_REFUSED(preset.c = -1, bad, "preset.c is -1");
    EXPECT_CHANGE_REFUSED(preset.scale = NAN, bad, "preset.scale");
    EXPECT_CHANGE_REFUSED(preset.reserved[11] = 1, bad, "preset.reserved[11]");
    EXPECT_CHANGE_REFUSED(preset.c = INT64_C(1) << 50, QUERN_TOO_LARGE, "more bytes");
    EXPECT_REFUSED(measure(NULL, 0, NULL, NULL), bad, "preset is NULL");
    EXPECT_REFUSED(measure(&(quern_preset){0}, 1, NULL, NULL), bad, "images is NULL");
}
