/* What quern_preprocess refuses, in which words, and that it then writes nothing. */
#include <math.h>

#include "resample/arrays.h"

#define INVALID QUERN_INVALID_ARGUMENT
#define UNSUPPORTED QUERN_UNSUPPORTED

enum { COUNT = 3 };

struct call {
    quern_tensor images[COUNT], batch;
    quern_preprocess_params params;
    struct held held;
};

static struct call good_call(void)
{
    static float pixels[5 * 9 * 4];
    quern_tensor batch = {.dtype = QUERN_F32, .n = COUNT, .c = 3, .h = 4, .w = 6};
    struct call call = {.held = hold(&batch, QUERN_NCHW, DENSE, 0)};
    call.batch = call.held.tensor;
    for (int i = 0; i < COUNT; i++)
        call.images[i] = (quern_tensor){.data = pixels,
                                        .dtype = QUERN_U8,
                                        .layout = QUERN_NHWC,
                                        .n = 1,
                                        .c = 3,
                                        .h = 5,
                                        .w = 9};
    return call;
}

static void expect_refused(struct call *call, quern_status status, const char *words)
{
    quern_placement places[COUNT] = {{.h = -1}};
    EXPECT_REFUSED(quern_preprocess(NULL, COUNT, call->images, &call->batch, &call->params, places),
                   status, words);
    cr_expect(is_unwritten(&call->held) && places[0].h == -1, "written in spite of '%s'", words);
    release(&call->held);
}

/* The last arguments change `c`, a good call. */
#define REFUSES(status, words, ...)                                                                \
    do {                                                                                           \
        struct call c = good_call();                                                               \
        (__VA_ARGS__);                                                                             \
        expect_refused(&c, status, words);                                                         \
    } while (0)

Test(refusals, one_bad_image_is_named_by_its_index)
{
    REFUSES(INVALID, "image 2: image.w is 0", c.images[2].w = 0);
    REFUSES(INVALID, "image 1: image.data is NULL", c.images[1].data = NULL);
    REFUSES(INVALID, "image 2: image.n is 2; it must be 1", c.images[2].n = 2);
    REFUSES(INVALID, "image 1: image.c is 2", c.images[1].c = 2);
    REFUSES(INVALID, "image 0: image.c is 3; it must equal batch.c, 1", c.batch.c = 1);
    REFUSES(INVALID, "image 2: image.scale is 0.5", c.images[2].scale = 0.5F);
    REFUSES(INVALID, "image 2: image.data (", c.images[2].data = c.batch.data);
    REFUSES(UNSUPPORTED, "image 1: image.dtype is i16; it must be u8, u16 or f32",
            c.images[1].dtype = QUERN_I16);
    REFUSES(UNSUPPORTED, "image 2: compat pillow has no filter bilinear",
            c.params.resize.compat = QUERN_COMPAT_PILLOW, c.images[2].dtype = QUERN_F32);
    REFUSES(INVALID, "image 0: params.resize.box is left 0, top 0, right 10",
            c.params.resize.box = (quern_box){0, 0, 10, 1});
    REFUSES(INVALID, "image 1: params.background[2] is 256; u8 holds", c.params.composite = 1,
            c.params.background[2] = 256, c.images[1].c = 4);
    REFUSES(INVALID, "image 0: batch.c is 1; an image of 4 channels over a background gives 3",
            c.params.composite = 1, c.images[0].c = 4, c.batch.c = 1);
    REFUSES(UNSUPPORTED,
            "image 0: compat pillow has no filter bilinear with antialias for dtype f32",
            c.params.resize.compat = QUERN_COMPAT_PILLOW, c.params.resize_in_floats = 1);
}

Test(refusals, bad_batches)
{
    REFUSES(INVALID, "batch.n is 2; it must equal count, 3", c.batch.n = 2);
    REFUSES(INVALID, "batch.h is 0", c.batch.h = 0);
    REFUSES(INVALID, "batch.data is NULL", c.batch.data = NULL);
    REFUSES(INVALID, "overlaps itself", c.batch.image_stride = 4);
    REFUSES(INVALID, "batch.n is 3; it must equal count, 3, times params.frames",
            c.params.frames = 2);
    REFUSES(INVALID, "multiples of 4 and 4",
            c.params.patch_h = c.params.patch_w = c.params.merge = 2);
    REFUSES(INVALID, "with patches it must be dense", c.params.patch_h = c.params.patch_w = 2,
            c.batch.w = 4, c.batch.row_stride = 24);
    REFUSES(UNSUPPORTED, "batch.dtype is i32", c.batch.dtype = QUERN_I32);
    REFUSES(UNSUPPORTED, "batch.scale is 2", c.batch.scale = 2);
}

Test(refusals, bad_parameters)
{
    REFUSES(INVALID, "params.fit is 4", c.params.fit = 4);
    REFUSES(INVALID, "params.reserved[1] is 1", c.params.reserved[1] = 1);
    REFUSES(INVALID, "a patch needs both of its sides", c.params.patch_h = 2);
    REFUSES(INVALID, "a patch needs both of its sides", c.params.merge = 2);
    REFUSES(INVALID, "params.frames is -1", c.params.frames = -1);
    REFUSES(INVALID, "params.channels[1].mean is inf",
            c.params.channels = (quern_channel[]){{.std = 0}, {.mean = INFINITY}, {.std = 0}});
    REFUSES(INVALID, "reserved[4] is 1",
            c.params.channels = (quern_channel[3]){{.reserved[4] = 1}});
    REFUSES(INVALID, "params.resize.filter is 7", c.params.resize.filter = 7);
    REFUSES(INVALID, "params.resize.scale_h is 2", c.params.resize.scale_h = 2);
    REFUSES(INVALID, "params.std[1] is 0", c.params.std[0] = c.params.std[2] = 1);
    REFUSES(INVALID, "params.std[0] is 0", c.params.std[2] = 1);
    REFUSES(INVALID, "params.std[0] is inf", c.params.std[0] = INFINITY);
    REFUSES(INVALID, "params.mean[2] is nan", c.params.mean[2] = NAN);
    REFUSES(INVALID, "params.pixel_scale is -1", c.params.pixel_scale = -1);
    REFUSES(INVALID, "params.short_side is -1", c.params.fit = QUERN_FIT_CENTER_CROP_FLOOR,
            c.params.short_side = -1);
    REFUSES(QUERN_TOO_LARGE, "params.short_side is 9223372036854775807",
            c.params.fit = QUERN_FIT_CENTER_CROP, c.params.short_side = INT64_MAX);
}

static void expect_entry_refused(quern_region region, quern_tensor shape, quern_status status,
                                 const char *words)
{
    struct call c = good_call();
    quern_tensor dsts[COUNT];
    const quern_region regions[COUNT] = {[2] = region};
    for (int i = 0; i < COUNT; i++)
        dsts[i] = one_image(&c.held, i);
    dsts[2].n = shape.n;
    dsts[2].c = shape.c;
    c.params.mean[0] = 1;
    EXPECT_REFUSED(quern_preprocess_batch(NULL, COUNT, c.images, dsts, regions, &c.params, NULL),
                   status, words);
    cr_expect(quern_last_error_index() == 2 && is_unwritten(&c.held));
    release(&c.held);
}

Test(refusals, bad_regions_and_destinations)
{
    const quern_tensor good = {.n = 1, .c = 3};
    expect_entry_refused((quern_region){.box = {0, 0, 9, 6}}, good, INVALID,
                         "image 2: region.box is");
    expect_entry_refused((quern_region){.h = 4}, good, INVALID, "region.w is 0");
    expect_entry_refused((quern_region){.top = 1}, good, INVALID, "region.h is 0");
    expect_entry_refused((quern_region){.left = INT64_MIN, .h = 1, .w = 1}, good, INVALID,
                         "region.left is");
    expect_entry_refused((quern_region){.h = INT64_MAX, .w = 1}, good, QUERN_TOO_LARGE,
                         "region.h is");
    expect_entry_refused((quern_region){.reserved[3] = 1}, good, INVALID, "region.reserved[3]");
    expect_entry_refused((quern_region){0}, (quern_tensor){.n = 0, .c = 3}, INVALID,
                         "dst.n is 0; it must equal image.n, 1");
    expect_entry_refused((quern_region){0}, (quern_tensor){.n = 1, .c = 5}, INVALID,
                         "over 4 channels need params.channels");
    EXPECT_REFUSED(quern_preprocess_batch(NULL, 1, &good, NULL, NULL, NULL, NULL), INVALID,
                   "dsts is NULL");
    ASSERT_OK(quern_preprocess_batch(NULL, 0, NULL, NULL, NULL, NULL, NULL));
}

Test(refusals, null_arguments_but_not_an_empty_batch)
{
    struct call c = good_call();
    EXPECT_REFUSED(quern_preprocess(NULL, COUNT, NULL, &c.batch, NULL, NULL), INVALID,
                   "images is NULL");
    EXPECT_REFUSED(quern_preprocess(NULL, COUNT, c.images, NULL, NULL, NULL), INVALID,
                   "batch is NULL");
    quern_tensor empty = {.dtype = QUERN_F32, .layout = QUERN_NCHW, .c = 3, .h = 4, .w = 6};
    ASSERT_OK(quern_preprocess(NULL, 0, NULL, &empty, NULL, NULL));
    cr_expect(is_unwritten(&c.held));
    ASSERT_OK(quern_preprocess(NULL, COUNT, c.images, &c.batch, NULL, NULL));
    cr_expect_not(is_unwritten(&c.held));
    release(&c.held);
}
