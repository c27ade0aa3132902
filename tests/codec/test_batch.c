/* A batch of files is its files decoded one by one and then preprocessed, bad ones aside. */
#include <sys/resource.h>

#include "codec/samples.h"

enum { MOST = 8 };

struct result {
    quern_shape shape;
    struct guarded array;
    quern_placement placements[MOST];
    quern_file_info infos[MOST];
};

static struct result from_files(size_t count, const quern_file *files, const quern_region *regions,
                                const quern_preset *preset, const quern_decode_params *params)
{
    struct result result = {0};
    quern_context *context = NULL;
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 3}, &context));
    cr_assert_eq(
        quern_files_shape(count, files, regions, preset, params, &result.shape, result.infos),
        QUERN_OK, "%s", result.infos->message);
    result.array = guarded_alloc((size_t)result.shape.bytes, true);
    memset(result.array.data, 0xA5, (size_t)result.shape.bytes);
    cr_assert_eq(quern_preprocess_files(context, count, files, regions, preset, params,
                                        result.array.data, result.shape.bytes, result.placements,
                                        result.infos),
                 QUERN_OK, "%s", result.infos->message);
    quern_context_destroy(context);
    return result;
}

static void expect_as_from_pixels(struct result result, size_t count, quern_tensor *images,
                                  const quern_region *given, const quern_preset *preset)
{
    quern_tensor dsts[MOST];
    quern_region regions[MOST];
    quern_placement placements[MOST];
    quern_shape shape;
    uint8_t *array = malloc((size_t)result.shape.bytes);
    ASSERT_OK(quern_preset_arrange(preset, count, images, NULL, array, dsts, regions, &shape));
    cr_assert_arr_eq(&shape, &result.shape, sizeof shape);
    ASSERT_OK(quern_preprocess_batch(NULL, count, images, dsts, given ? given : regions,
                                     &preset->params, placements));
    cr_expect_arr_eq(result.array.data, array, (size_t)shape.bytes);
    cr_expect_arr_eq(result.placements, placements, count * sizeof *placements);
    for (size_t i = 0; i < count; i++) {
        cr_expect_eq(result.infos[i].status, QUERN_OK, "%s", result.infos[i].message);
        free(images[i].data);
    }
    free(array);
    guarded_free(&result.array);
}

static quern_preset preset_named(const char *name)
{
    quern_preset preset;
    ASSERT_OK(quern_preset_find(name, &preset));
    return preset;
}

Test(batch, every_preset_on_mixed_files)
{
    const quern_file files[] = {sample("exif-6.jpg"), sample("photos/chelsea.png"),
                                sample("lossy-alpha.webp"), sample("gray.jpg")};
    size_t index = 0;
    for (; quern_preset_name(index); index++) {
        quern_preset preset = preset_named(quern_preset_name(index));
        quern_tensor images[COUNT_OF(files)];
        for (size_t i = 0; i < COUNT_OF(files); i++)
            images[i] = decoded(files[i], NULL);
        expect_as_from_pixels(from_files(COUNT_OF(files), files, NULL, &preset, NULL),
                              COUNT_OF(files), images, NULL, &preset);
    }
    cr_expect_geq(index, 10);
}

Test(batch, boxes_regions_and_a_background)
{
    const quern_file files[] = {sample("rgba.png"), sample("420.jpg")};
    const quern_region regions[] = {{.box = {1.5, 2, 17, 12.25}},
                                    {.top = -2, .left = 3, .h = 9, .w = 7}};
    const quern_preset preset = {.params = {.composite = 1, .background = {255, 0, 128}},
                                 .size = {11, 14}};
    const quern_decode_params alpha = {.mode = QUERN_DECODE_KEEP_ALPHA};
    quern_tensor images[] = {decoded(files[0], &alpha), decoded(files[1], &alpha)};
    expect_as_from_pixels(from_files(2, files, regions, &preset, NULL), 2, images, regions,
                          &preset);
}

Test(batch, scaled_decoding_keeps_the_placement_of_the_full_picture)
{
    quern_file file = sample("photos/rocket.jpg"); /* 427 x 640 */
    quern_preset preset = preset_named("yolo");
    preset.size = (quern_size){150, 150};
    struct result result =
        from_files(1, &file, NULL, &preset, &(quern_decode_params){.reduce_to_output = 1});
    cr_expect_eq(result.infos->reduction, 4);
    quern_tensor image = decoded(file, &(quern_decode_params){.min_w = 160});
    expect_as_from_pixels(result, 1, &image, &(quern_region){.top = 25, .h = 100, .w = 150},
                          &preset);
}

static bool is_filled(const uint8_t *data, size_t bytes, uint8_t value)
{
    return data[0] == value && memcmp(data, data + 1, bytes - 1) == 0;
}

Test(batch, bad_files_leave_zeros_and_spare_the_others)
{
    quern_file damaged = sample("rgb.png"), good = sample("420.jpg");
    ((uint8_t *)damaged.data)[damaged.size / 2] ^= 1;
    const quern_file files[] = {{"GIF89a", 6}, damaged, good, sample("photos/rocket.jpg"), {0}};
    const quern_status statuses[] = {QUERN_UNSUPPORTED, QUERN_INVALID_ARGUMENT, QUERN_OK,
                                     QUERN_TOO_LARGE, QUERN_INVALID_ARGUMENT};
    const quern_decode_params params = {.max_pixels = 1000};
    for (size_t index = 0; quern_preset_name(index); index++) {
        quern_preset preset = preset_named(quern_preset_name(index));
        struct result alone = from_files(1, &good, NULL, &preset, &params);
        struct result all = from_files(COUNT_OF(files), files, NULL, &preset, &params);
        size_t bytes = (size_t)alone.shape.bytes;
        cr_assert_eq((size_t)all.shape.bytes, COUNT_OF(files) * bytes, "%s", preset.name);
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            cr_expect_eq(all.infos[i].status, statuses[i]);
            cr_expect_eq(!all.infos[i].message[0], statuses[i] == QUERN_OK);
            cr_expect(statuses[i] == QUERN_OK || is_filled(all.array.data + i * bytes, bytes, 0));
        }
        cr_expect_arr_eq(all.array.data + 2 * bytes, alone.array.data, bytes);
        guarded_free(&alone.array);
        guarded_free(&all.array);
    }
}

Test(batch, a_size_rule_or_a_box_may_refuse_one_file)
{
    static uint8_t pixels[300];
    quern_file strip =
        make_png(&(quern_tensor){pixels, QUERN_U8, .c = 1, .h = 1, .w = 300}, 1, false);
    const quern_file files[] = {strip, sample("rgb.png"), sample("rgb.png")};
    const quern_region regions[3] = {[2] = {.box = {1, 0, 20, 13}}};
    quern_preset preset = preset_named("qwen2-vl");
    struct result result = from_files(3, files, regions, &preset, NULL);
    cr_expect(strstr(result.infos[0].message, "200"), "%s", result.infos[0].message);
    cr_expect_eq(result.infos[1].status, QUERN_OK);
    cr_expect(strstr(result.infos[2].message, "box"), "%s", result.infos[2].message);
    /* The placements still tell each file's rows. */
    int64_t rows = 0;
    for (int i = 0; i < 3; i++)
        rows += result.placements[i].h / 14 * (result.placements[i].w / 14);
    cr_expect_eq(rows, result.shape.dims[0]);
    guarded_free(&result.array);
    free((void *)strip.data);
}

Test(batch, no_file_and_no_sound_file)
{
    for (size_t index = 0; quern_preset_name(index); index++) {
        quern_preset preset = preset_named(quern_preset_name(index));
        cr_expect_eq(
            quern_preprocess_files(NULL, 0, NULL, NULL, &preset, NULL, NULL, 0, NULL, NULL),
            QUERN_OK);
        struct result result = from_files(1, &(quern_file){"text", 4}, NULL, &preset, NULL);
        cr_expect(result.infos->status &&
                  is_filled(result.array.data, (size_t)result.shape.bytes, 0));
        guarded_free(&result.array);
    }
}

Test(batch, bad_files_alone_do_not_fail_a_size_that_holds_no_square)
{
    const quern_file file = {"text", 4};
    quern_preset preset = {.rule = QUERN_SIZE_LONG_SIDE, .long_side = 16, .size = {9, 16}};
    struct result result = from_files(1, &file, NULL, &preset, NULL);
    cr_expect_eq(result.infos->status, QUERN_UNSUPPORTED);
    cr_expect_eq(result.shape.bytes, 3 * 9 * 16 * 4);
    cr_expect(is_filled(result.array.data, (size_t)result.shape.bytes, 0));
    guarded_free(&result.array);
    preset.long_side = 0;
    cr_expect_eq(quern_files_shape(1, &file, NULL, &preset, NULL, &result.shape, result.infos),
                 QUERN_INVALID_ARGUMENT);
    cr_expect(strstr(result.infos->message, "long_side"), "%s", result.infos->message);
}

Test(batch, no_field_of_a_region_is_ignored)
{
    const quern_file files[] = {sample("rgb.png"), sample("rgb.png")};
    const quern_region regions[] = {{.top = 2}, {.reserved = {1}}};
    struct result result = from_files(2, files, regions, &(quern_preset){.size = {4, 4}}, NULL);
    cr_expect(strstr(result.infos[0].message, "region.h is 0"), "%s", result.infos[0].message);
    cr_expect(strstr(result.infos[1].message, "reserved"), "%s", result.infos[1].message);
    guarded_free(&result.array);
}

Test(batch, a_wrong_call_writes_nothing)
{
    static float array[2 * 3 * 4 * 4];
    const quern_file files[] = {sample("rgb.png"), sample("420.jpg")};
    const struct {
        quern_preset preset;
        const char *words;
    } cases[] = {{{.size = {4, 5}}, "this batch needs 480"},
                 {{.size = {4, -4}}, "preset.size.w"},
                 {{.size = {4, 4}, .params.resize.filter = (quern_filter)99}, "filter"},
                 {{.size = {4, 4}, .params.std = {1, 0, 1}}, "std"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        quern_file_info infos[2];
        memset(array, 0xA5, sizeof array);
        cr_expect_eq(quern_preprocess_files(NULL, 2, files, NULL, &cases[i].preset, NULL, array,
                                            sizeof array, NULL, infos),
                     QUERN_INVALID_ARGUMENT, "%s", cases[i].words);
        cr_expect(strstr(infos[1].message, cases[i].words), "%s", infos[1].message);
        cr_expect(is_filled((uint8_t *)array, sizeof array, 0xA5));
    }
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

Test(batch, memory_follows_the_threads)
{
    enum { FILES = 40, SIDE = 1024, PICTURE_KIB = SIDE * SIDE * 3 / 1024 };
    static uint8_t black[SIDE * SIDE];
    static float array[FILES * 3];
    static quern_file_info infos[FILES];
    quern_file files[FILES];
    files[0] = make_png(&(quern_tensor){black, QUERN_U8, .c = 1, .h = SIDE, .w = SIDE}, 1, false);
    for (int i = 1; i < FILES; i++)
        files[i] = files[0];
    quern_context *context = NULL;
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 2}, &context));
    long before = peak_kib();
    cr_assert_eq(quern_preprocess_files(context, FILES, files, NULL,
                                        &(quern_preset){.size = {1, 1}}, NULL, array, sizeof array,
                                        NULL, infos),
                 QUERN_OK);
    cr_expect_eq(infos[FILES - 1].status, QUERN_OK);
    cr_expect_lt(peak_kib() - before, FILES * PICTURE_KIB / 4);
    quern_context_destroy(context);
    free((void *)files[0].data);
}
