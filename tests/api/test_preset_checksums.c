/* The presets against checksums of what the real packages gave, which `./dev check-frameworks
 * --record` writes. The command's tests have those of Pillow 12's presets. */
#include <quern/preset.h>
#include <stdio.h>
#include <zlib.h>

#include "support/support.h"

enum { MAX_IMAGES = 4 };

/* As `patterned` in tests/frameworks/presets.py. */
static quern_tensor patterned(int64_t h, int64_t w, size_t index)
{
    uint8_t *pixels = malloc((size_t)(h * w * 3));
    cr_assert(pixels);
    for (int64_t i = 0; i < h * w * 3; i++) {
        uint32_t offset = (uint32_t)i + (uint32_t)index;
        pixels[i] = (uint8_t)(offset * offset * UINT32_C(2654435761) >> 24);
    }
    return (quern_tensor){
        .data = pixels, .dtype = QUERN_U8, .layout = QUERN_NHWC, .n = 1, .c = 3, .h = h, .w = w};
}

static unsigned long checksum_of(const char *name, size_t count, const quern_tensor *images)
{
    quern_preset preset;
    quern_shape shape;
    quern_tensor dsts[MAX_IMAGES];
    quern_region regions[MAX_IMAGES];
    ASSERT_OK(quern_preset_find(name, &preset));
    ASSERT_OK(quern_preset_arrange(&preset, count, images, NULL, NULL, NULL, NULL, &shape));
    struct guarded output = guarded_alloc((size_t)shape.bytes, true);
    memset(output.data, 0xFF, (size_t)shape.bytes); /* a fresh page would pass for padding */
    ASSERT_OK(quern_preset_arrange(&preset, count, images, NULL, output.data, dsts, regions, NULL));
    ASSERT_OK(quern_preprocess_batch(NULL, count, images, dsts, regions, &preset.params, NULL));
    unsigned long checksum = crc32_z(0, output.data, (size_t)shape.bytes);
    guarded_free(&output);
    return checksum;
}

/* `row` is a name, a checksum, and sizes such as "97x61 40x9". */
static void check_row(char *row)
{
    const char *name = strsep(&row, "\t");
    cr_assert(row, "a row has no tab");
    const unsigned long recorded = strtoul(row, &row, 16);
    const char *sizes = row;
    quern_tensor images[MAX_IMAGES];
    size_t count = 0;
    for (; *row != '\n'; count++) {
        cr_assert_lt(count, MAX_IMAGES);
        int64_t h = strtol(row, &row, 10);
        int64_t w = strtol(row + 1, &row, 10);
        images[count] = patterned(h, w, count);
    }
    cr_expect_eq(checksum_of(name, count, images), recorded, "%s differs on%s", name, sizes);
    for (size_t i = 0; i < count; i++)
        free(images[i].data);
}

Test(presets, equal_the_recorded_packages)
{
    FILE *table = fopen(RECORDED_CHECKSUMS, "r");
    cr_assert(table, "%s cannot be read", RECORDED_CHECKSUMS);
    int rows = 0;
    for (char line[512]; fgets(line, sizeof line, table);) {
        if (line[0] != '#') {
            check_row(line);
            rows++;
        }
    }
    (void)fclose(table);
    cr_expect_geq(rows, 28);
}
