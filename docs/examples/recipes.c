/* The geometry of each family of vision models, on one u8 RGB image. See preprocess.md. */
#include <inttypes.h>
#include <quern/preset.h>
#include <stdio.h>
#include <stdlib.h>

static float input[4 * 3 * 1333 * 1333]; /* room for the largest of them */

static void check(quern_status status)
{
    if (status != QUERN_OK) {
        (void)fprintf(stderr, "%s\n", quern_last_error());
        exit(1);
    }
}

static quern_tensor output(float *data, quern_layout layout, int64_t n, int64_t h, int64_t w)
{
    return (quern_tensor){data, QUERN_F32, layout, .n = n, .c = 3, .h = h, .w = w};
}

/* SAM: the longer side becomes 1024, and real zeros fill the square. DETR differs in its size rule.
 */
static void top_left(const quern_tensor *image)
{
    quern_size size;
    check(quern_size_by_long_side(image->h, image->w, 1024, QUERN_ROUND_AS_SAM, &size));
    quern_tensor dst = output(input, QUERN_NCHW, 1, 1024, 1024);
    quern_region region = {.h = size.h, .w = size.w};
    quern_preprocess_params params = {.pad_is_real = 1};
    check(quern_preprocess_batch(NULL, 1, image, &dst, &region, &params, NULL));
    printf("top left: %" PRId64 " x %" PRId64 ", from %g to %g\n", size.h, size.w, input[0],
           input[1024 * 1024 - 1]);
}

/* The largest scale at which the image fits a square. */
static double scale_to_fit(const quern_tensor *image, double side)
{
    return side / (double)(image->h > image->w ? image->h : image->w);
}

/* YOLOX. */
static void top_left_on_gray(const quern_tensor *image)
{
    double scale = scale_to_fit(image, 416);
    quern_tensor dst = output(input, QUERN_NCHW, 1, 416, 416);
    quern_region region = {.h = (int64_t)((double)image->h * scale),
                           .w = (int64_t)((double)image->w * scale)};
    quern_preprocess_params params = {.resize.compat = QUERN_COMPAT_OPENCV,
                                      .pad_value = {114, 114, 114}};
    check(quern_preprocess_batch(NULL, 1, image, &dst, &region, &params, NULL));
    printf("top left on gray: %" PRId64 " x %" PRId64 ", from %g to %g\n", region.h, region.w,
           input[0], input[416 * 416 - 1]);
}

/* Pixtral, with a longest edge of 1000. */
static void whole_patches(const quern_tensor *image)
{
    double ratio = (double)(image->h > image->w ? image->h : image->w) / 1000;
    int64_t h = ratio > 1 ? (int64_t)((double)image->h / ratio) : image->h;
    int64_t w = ratio > 1 ? (int64_t)((double)image->w / ratio) : image->w;
    quern_tensor dst = output(input, QUERN_NCHW, 1, (h + 15) / 16 * 16, (w + 15) / 16 * 16);
    check(quern_preprocess_batch(NULL, 1, image, &dst, NULL, NULL, NULL));
    printf("whole patches: %" PRId64 " x %" PRId64 ", from %g\n", dst.h, dst.w, input[0]);
}

static void smallest_rectangle(const quern_tensor *image)
{
    quern_size size;
    quern_placement place;
    check(quern_size_by_smallest_rectangle(image->h, image->w, 640, 640, 32, &size, &place));
    quern_tensor dst = output(input, QUERN_NCHW, 1, size.h, size.w);
    quern_region region = {.top = place.top, .left = place.left, .h = place.h, .w = place.w};
    quern_preprocess_params params = {.resize.compat = QUERN_COMPAT_OPENCV,
                                      .pad_value = {114, 114, 114}};
    check(quern_preprocess_batch(NULL, 1, image, &dst, &region, &params, NULL));
    printf("smallest rectangle: %" PRId64 " x %" PRId64 ", from %g\n", size.h, size.w, input[0]);
}

/* Qwen-VL. For a video, give the image its n frames, and round that up to even for the output. */
static void merged_patches(const quern_tensor *image)
{
    quern_size size;
    check(quern_size_by_pixel_budget(image->h, image->w, 28, 3136, 1003520, &size));
    quern_tensor dst = output(input, QUERN_NCHW, 2, size.h, size.w);
    quern_preprocess_params params = {.patch_h = 14, .patch_w = 14, .merge = 2, .frames = 2};
    check(quern_preprocess_batch(NULL, 1, image, &dst, NULL, &params, NULL));
    printf("merged patches: a grid of %" PRId64 " x %" PRId64 ", with green from element 392: %g\n",
           size.h / 14, size.w / 14, input[392]);
}

/* SigLIP 2, for a grid of 12 x 21. */
static void plain_patches(const quern_tensor *image)
{
    quern_tensor dst = output(input, QUERN_NHWC, 1, 12 * 16, 21 * 16);
    quern_preprocess_params params = {.patch_h = 16, .patch_w = 16};
    check(quern_preprocess_batch(NULL, 1, image, &dst, NULL, &params, NULL));
    printf("plain patches: green is element 1: %g\n", input[1]);
}

/* InternVL, for a grid of 1 x 2. */
static void tiles_and_thumbnail(const quern_tensor *image)
{
    enum { SIDE = 448, TILE = 3 * SIDE * SIDE };
    const quern_tensor images[] = {*image, *image};
    const quern_tensor dsts[] = {output(input, QUERN_NCHW, 1, SIDE, 2 * SIDE),
                                 output(&input[2 * TILE], QUERN_NCHW, 1, SIDE, SIDE)};
    quern_preprocess_params params = {.patch_h = SIDE, .patch_w = SIDE};
    check(quern_preprocess_batch(NULL, 2, images, dsts, NULL, &params, NULL));
    printf("tiles: the three start with %g, %g and %g\n", input[0], input[TILE + 1],
           input[2 * TILE]);
}

static int64_t scale_upwards(int64_t length, double scale, int64_t most)
{
    double exact = (double)length * scale;
    int64_t rounded = (int64_t)exact + ((double)(int64_t)exact < exact);
    return rounded < most ? rounded : most;
}

/* LLaVA-NeXT, for a grid of 2 x 2. */
static void thumbnail_and_padded_tiles(const quern_tensor *image)
{
    enum { SIDE = 336, GRID = 2 * SIDE, TILE = 3 * SIDE * SIDE };
    int64_t h = scale_upwards(image->h, scale_to_fit(image, GRID), GRID);
    int64_t w = scale_upwards(image->w, scale_to_fit(image, GRID), GRID);
    const quern_tensor images[] = {*image, *image};
    const quern_tensor dsts[] = {output(input, QUERN_NCHW, 1, SIDE, SIDE),
                                 output(input + TILE, QUERN_NCHW, 1, GRID, GRID)};
    const quern_region regions[] = {
        {.h = SIDE, .w = SIDE}, {.top = (GRID - h) / 2, .left = (GRID - w) / 2, .h = h, .w = w}};
    quern_preprocess_params params = {.patch_h = SIDE, .patch_w = SIDE};
    check(quern_preprocess_batch(NULL, 2, images, dsts, regions, &params, NULL));
    printf("padded tiles: %" PRId64 " x %" PRId64 " in the grid, from %g and %g\n", h, w, input[0],
           input[TILE]);
}

static void crops(const quern_tensor *image)
{
    enum { SIDE = 112, CROP = 3 * SIDE * SIDE };
    const quern_tensor images[] = {*image, *image};
    const quern_tensor dsts[] = {output(input, QUERN_NCHW, 1, SIDE, SIDE),
                                 output(input + CROP, QUERN_NCHW, 1, SIDE, SIDE)};
    const quern_region regions[] = {{.box = {10.5, 20, 300.25, 400}},
                                    {.box = {700, 90, 900, 350.5}}};
    quern_preprocess_params params = {.resize.antialias = 1};
    check(quern_preprocess_batch(NULL, 2, images, dsts, regions, &params, NULL));
    printf("crops: the two start with %g and %g\n", input[0], input[CROP]);
}

int main(void)
{
    /* Red is 10 on the left and 90 on the right, and green is 20. */
    static uint8_t pixels[720][1280][3];
    for (int y = 0; y < 720; y++) {
        for (int x = 0; x < 1280; x++) {
            pixels[y][x][0] = x < 640 ? 10 : 90;
            pixels[y][x][1] = 20;
        }
    }
    const quern_tensor image = {pixels, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = 720, .w = 1280};
    top_left(&image);
    top_left_on_gray(&image);
    whole_patches(&image);
    smallest_rectangle(&image);
    merged_patches(&image);
    plain_patches(&image);
    tiles_and_thumbnail(&image);
    thumbnail_and_padded_tiles(&image);
    crops(&image);
    return 0;
}
