/* What a resize refuses, in which words, and that it then writes nothing. */
#include <math.h>

#include "resample/trials.h"
#include "support/fp_modes.h"

#define INVALID QUERN_INVALID_ARGUMENT
#define UNSUPPORTED QUERN_UNSUPPORTED

struct call {
    quern_tensor src, dst;
    quern_resize_params params;
};

static uint64_t source[256], destination[256], neighbour[256];

static struct call good_call(quern_dtype dtype)
{
    struct trial trial = plain_trial(dtype, (quern_resize_params){0}, 4, 5, 6, 7);
    struct call call = {.src = trial.src.shape, .dst = trial.dst.shape};
    call.src.n = call.dst.n = call.src.c = call.dst.c = 2;
    call.src.data = memset(source, 1, sizeof source);
    call.dst.data = memset(destination, 0, sizeof destination);
    return call;
}

static bool is_zero(const uint64_t *words)
{
    return !words[0] && memcmp(words, words + 1, sizeof destination - sizeof *words) == 0;
}

static quern_status plan_and_run(const struct call *call)
{
    quern_plan *plan = (quern_plan *)source;
    quern_status status = quern_plan_resize(NULL, &call->src, &call->dst, &call->params, &plan);
    cr_expect_eq(plan != NULL, status == QUERN_OK);
    if (plan)
        status = quern_plan_run(plan, call->src.n, call->src.data, call->dst.data);
    quern_plan_destroy(plan);
    return status;
}

static void expect_refused(const struct call *call, quern_status status, const char *words)
{
    EXPECT_REFUSED(quern_resize(NULL, &call->src, &call->dst, &call->params), status, words);
    EXPECT_REFUSED(quern_resize_batch(NULL, 1, &call->src, &call->dst, &call->params), status,
                   words);
    EXPECT_REFUSED(plan_and_run(call), status, words);
    cr_expect(is_zero(destination), "written in spite of '%s'", words);
}

/* The last arguments change `c`, a good call. */
#define REFUSES(dtype, status, words, ...)                                                         \
    do {                                                                                           \
        struct call c = good_call(dtype);                                                          \
        (__VA_ARGS__);                                                                             \
        expect_refused(&c, status, words);                                                         \
    } while (0)

Test(refusals, bad_tensors)
{
    REFUSES(QUERN_U8, INVALID, "src.data is NULL", c.src.data = NULL);
    REFUSES(QUERN_U8, INVALID, "dst.data is NULL", c.dst.data = NULL);
    REFUSES(QUERN_F32, INVALID, "aligned to 4 bytes", c.src.data = (char *)source + 2);
    REFUSES(QUERN_I16, INVALID, "aligned to 2 bytes", c.dst.data = (char *)destination + 1);
    REFUSES(QUERN_U8, INVALID, "src.dtype is 0", c.src.dtype = 0);
    REFUSES(QUERN_U8, INVALID, "dst.layout is 3", c.dst.layout = 3);
    REFUSES(QUERN_U8, INVALID, "src.reserved[0] is 1", c.src.reserved[0] = 1);
    REFUSES(QUERN_U8, INVALID, "src.h is 0; it must be from 1 to 16777216", c.src.h = 0);
    REFUSES(QUERN_U8, INVALID, "src.w is 0", c.src.w = 0);
    REFUSES(QUERN_U8, INVALID, "dst.h is 0", c.dst.h = 0);
    REFUSES(QUERN_U8, INVALID, "dst.w is 0", c.dst.w = 0, c.src.n = c.dst.n = 0);
    REFUSES(QUERN_U8, QUERN_TOO_LARGE, "dst.h is 16777217", c.dst.h = MAX_SIDE + 1);
    REFUSES(QUERN_U8, QUERN_TOO_LARGE, "spans more than", c.src.n = c.dst.n = INT64_MAX / 4);
    REFUSES(QUERN_U8, QUERN_TOO_LARGE, "spans more than", c.src.row_stride = INT64_MAX / 2);
    REFUSES(QUERN_U8, QUERN_TOO_LARGE,
            "src.pixel_stride is 274877906945; it must be at most 274877906944",
            c.src.pixel_stride = (INT64_C(1) << 38) + 1);
    REFUSES(QUERN_U8, INVALID, "src.row_stride is -10", c.src.row_stride = -10);
    REFUSES(QUERN_U8, INVALID, "dst.row_stride is 13; it must be at least 14",
            c.dst.row_stride = 13);
    REFUSES(QUERN_U8, INVALID, "src.scale is -1", c.src.scale = -1);
    REFUSES(QUERN_U8, INVALID, "dst.scale is inf", c.dst.scale = INFINITY);
    REFUSES(QUERN_I8, INVALID, "src.zero_point is 128; i8 holds -128 to 127",
            c.src.zero_point = 128);
}

Test(refusals, tensors_that_disagree)
{
    REFUSES(QUERN_U8, INVALID, "dst.n is 1; it must equal src.n, 2", c.dst.n = 1);
    REFUSES(QUERN_U8, INVALID, "dst.c is 3; it must equal src.c, 2", c.dst.c = 3);
    REFUSES(QUERN_U8, INVALID, "dst.dtype is i8; it must equal src.dtype, u8",
            c.dst.dtype = QUERN_I8);
    REFUSES(QUERN_U8, INVALID, "dst.layout is NCHW; it must equal src.layout, NHWC",
            c.dst.layout = QUERN_NCHW);
    REFUSES(QUERN_U8, INVALID, "src.scale is 0.5 and dst.scale is 0", c.src.scale = 0.5F);
    REFUSES(QUERN_U8, INVALID, "overlap", c.src.data = destination);
    REFUSES(QUERN_U8, INVALID, "overlap",
            c.src.data = (char *)destination + element_count(&c.dst) - 1);
    REFUSES(QUERN_U8, INVALID, "overlap", c.src.data = destination,
            c.dst.data = (char *)destination + element_count(&c.src) - 1);
}

Test(refusals, bad_parameters)
{
    REFUSES(QUERN_U8, INVALID, "params.filter is 6; it must be from 0 to 5", c.params.filter = 6);
    REFUSES(QUERN_U8, INVALID, "params.coords is -1", c.params.coords = -1);
    REFUSES(QUERN_U8, INVALID, "params.compat is 11", c.params.compat = 11);
    REFUSES(QUERN_U8, INVALID, "params.border is 2", c.params.border = 2);
    REFUSES(QUERN_U8, INVALID, "params.reserved[3] is 3", c.params.reserved[3] = 3);
    REFUSES(QUERN_U8, INVALID, "params.scale_h is -2", c.params.scale_h = -2);
    REFUSES(QUERN_U8, INVALID, "params.scale_w is nan", c.params.scale_w = NAN);
    REFUSES(QUERN_U8, INVALID, "border_value is 256; u8 holds", c.params.border_value = 256);
    REFUSES(QUERN_I8, INVALID, "border_value is 0.5", c.params.border_value = 0.5);
    REFUSES(QUERN_I32, INVALID, "border_value is nan", c.params.border_value = NAN);
    REFUSES(QUERN_F16, INVALID, "border_value is 70000", c.params.border_value = 70000);
}

Test(refusals, onnxs_options_elsewhere_or_out_of_range)
{
#define ONNX c.params.compat = QUERN_COMPAT_ONNX
#define CROP ONNX, c.params.coords = QUERN_TF_CROP_AND_RESIZE
    REFUSES(QUERN_U8, UNSUPPORTED, "nearest_mode is set; compat none", c.params.nearest_mode = 1);
    REFUSES(QUERN_U8, UNSUPPORTED, "cubic_coeff_a is set", c.params.cubic_coeff_a = -1);
    REFUSES(QUERN_U8, UNSUPPORTED, "exclude_outside is set", c.params.exclude_outside = 1);
    REFUSES(QUERN_U8, INVALID, "nearest_mode is 5", ONNX, c.params.nearest_mode = 5);
    REFUSES(QUERN_U8, INVALID, "cubic_coeff_a is nan", ONNX, c.params.cubic_coeff_a = NAN);
    REFUSES(QUERN_U8, INVALID, "scale_w is 9, which takes w 5 to 45", ONNX, c.params.scale_w = 9);
    REFUSES(QUERN_U8, INVALID, "box runs from 0 to nan down", CROP, c.params.box.bottom = NAN);
    REFUSES(QUERN_U8, INVALID, "from 1e+09 to 0 across", CROP, c.params.box.left = 1e9);
    REFUSES(QUERN_U8, UNSUPPORTED, "premultiply is set", CROP, c.params.premultiply = 1);
}

Test(refusals, bad_boxes_and_alpha)
{
    static const quern_box boxes[] = {{-1, 0, 2, 2},      {0, 0, 5.5, 4}, {0, 0, 5, 4.01},
                                      {2, 1, 2, 3},       {1, 3, 2, 2},   {0, NAN, 1, 1},
                                      {0, 0, INFINITY, 1}};
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        REFUSES(QUERN_U8, INVALID, "it must have an area, within w 5 and h 4",
                c.params.box = boxes[i]);
    REFUSES(QUERN_U8, UNSUPPORTED, "compat opencv takes only whole pixels",
            c.params.compat = QUERN_COMPAT_OPENCV, c.params.box = (quern_box){0, 0.5, 2, 2});
    REFUSES(QUERN_I8, UNSUPPORTED, "premultiply is set for i8", c.params.premultiply = 1);
    REFUSES(QUERN_U8, UNSUPPORTED, "with a scale of 2", c.params.premultiply = 1,
            c.src.scale = c.dst.scale = 2);
    REFUSES(QUERN_U8, UNSUPPORTED, "border_value is 9; with premultiply", c.params.premultiply = 1,
            c.params.border = QUERN_BORDER_CONSTANT, c.params.border_value = 9);
}

Test(refusals, do_not_depend_on_the_floating_point_mode)
{
    struct call c = good_call(QUERN_U8);
    c.params.scale_w = -0x1p-1074;
    enter_unusual_fp_mode(FE_UPWARD);
    quern_status status = quern_resize(NULL, &c.src, &c.dst, &c.params);
    cr_expect(leave_unusual_fp_mode(FE_UPWARD));
    cr_expect_eq(status, INVALID);
}

Test(refusals, wishes_that_an_arithmetic_cannot_grant)
{
    REFUSES(QUERN_F64, UNSUPPORTED, "compat none has no filter bilinear for dtype f64", (void)c);
    REFUSES(QUERN_I16, UNSUPPORTED, "antialiased bicubic for f32, u8, i8, f16, bf16",
            c.params.filter = QUERN_BICUBIC);
    REFUSES(QUERN_I16, UNSUPPORTED, "antialiased box for f32, u8, i8, f16, bf16",
            c.params.filter = QUERN_BOX);
    REFUSES(QUERN_U8, UNSUPPORTED, "it has bilinear for f32, u8, i8",
            c.params.compat = QUERN_COMPAT_ONE, c.params.filter = QUERN_NEAREST);
    REFUSES(QUERN_U8, UNSUPPORTED, "bilinear with antialias", c.params.compat = QUERN_COMPAT_OPENCV,
            c.params.antialias = 1);
    for (quern_compat compat = QUERN_COMPAT_TENSORFLOW; compat <= QUERN_COMPAT_ONE; compat++)
        REFUSES(QUERN_U8, UNSUPPORTED, "needs one of: half_pixel, align_corners, asymmetric",
                c.params.compat = compat);
    REFUSES(QUERN_U8, UNSUPPORTED, "coords is align_corners; antialiased lanczos3",
            c.params.filter = QUERN_LANCZOS3, c.params.coords = QUERN_ALIGN_CORNERS);
    REFUSES(QUERN_U8, UNSUPPORTED, "border is constant", c.params.antialias = 1,
            c.params.border = QUERN_BORDER_CONSTANT);
    REFUSES(QUERN_U8, UNSUPPORTED, "border is constant", c.params.compat = QUERN_COMPAT_OPENCV,
            c.params.border = QUERN_BORDER_CONSTANT);
    REFUSES(QUERN_U8, UNSUPPORTED, "scale_h is 2", c.params.compat = QUERN_COMPAT_PYTORCH,
            c.params.scale_h = 2);
}

Test(refusals, quantization_that_an_arithmetic_would_ignore)
{
    REFUSES(QUERN_U8, UNSUPPORTED, "src.scale is 0", c.params.compat = QUERN_COMPAT_ACL);
    REFUSES(QUERN_U8, UNSUPPORTED, "pytorch_quantized for quantized tensors",
            c.params.compat = QUERN_COMPAT_PYTORCH, c.src.scale = c.dst.scale = 1);
    REFUSES(QUERN_F32, UNSUPPORTED, "cannot requantize f32", c.src.scale = 1, c.dst.scale = 2);
    REFUSES(QUERN_I8, UNSUPPORTED, "dst has scale 1 and zero_point 3",
            c.params.compat = QUERN_COMPAT_TFLITE, c.params.coords = QUERN_HALF_PIXEL,
            c.src.scale = c.dst.scale = 1, c.dst.zero_point = 3);
    REFUSES(QUERN_U8, UNSUPPORTED, "nearest of compat acl cannot requantize",
            c.params.compat = QUERN_COMPAT_ACL, c.params.filter = QUERN_NEAREST, c.src.scale = 1,
            c.dst.scale = 2);
    REFUSES(QUERN_U8, UNSUPPORTED, "h and w are unchanged (4 and 5)",
            c.params.compat = QUERN_COMPAT_PYTORCH_QUANTIZED, c.src.scale = 1, c.dst.scale = 2,
            c.dst.h = 4, c.dst.w = 5);
}

/* The table of docs/numerics.md, kept apart from the library's. Dtypes are listed by their values,
 * with i64 as 0, and coords by theirs. */
static const struct combination {
    quern_compat compat;
    const char *filters, *dtypes, *coords;
} combinations[] = {
#define NEAREST "1"
#define BILINEAR "0"
#define ALL "1234567890"
    {QUERN_COMPAT_NONE, NEAREST, ALL, "0123"},
    {QUERN_COMPAT_NONE, BILINEAR, "12345678", "0123"},
    {QUERN_COMPAT_NONE, "2", "123678", "0123"},
    {QUERN_COMPAT_NONE, "345", "123678", "01"},
    {QUERN_COMPAT_PYTORCH, NEAREST, ALL, "013"},
    {QUERN_COMPAT_PYTORCH, "02", "12", "012"},
    {QUERN_COMPAT_PYTORCH, "3", "12", "01"},
    {QUERN_COMPAT_PYTORCH, "5", "167", "01"},
    {QUERN_COMPAT_PYTORCH_QUANTIZED, NEAREST, "235", "013"},
    {QUERN_COMPAT_PYTORCH_QUANTIZED, BILINEAR, "235", "012"},
    {QUERN_COMPAT_TENSORFLOW, NEAREST, ALL, "123"},
    {QUERN_COMPAT_TENSORFLOW, BILINEAR, "125", "123"},
    {QUERN_COMPAT_TFLITE, NEAREST, ALL, "123"},
    {QUERN_COMPAT_TFLITE, BILINEAR, "1234", "123"},
    {QUERN_COMPAT_ONE, BILINEAR, "123", "123"},
    {QUERN_COMPAT_ACL, "01", "23", "0123"},
    {QUERN_COMPAT_PILLOW, NEAREST, ALL, "01"},
    {QUERN_COMPAT_PILLOW, "0234", "2", "01"},
    {QUERN_COMPAT_PILLOW_13, NEAREST, ALL, "01"},
    {QUERN_COMPAT_PILLOW_13, "0234", "2", "01"},
    {QUERN_COMPAT_OPENCV, NEAREST, ALL, "03"},
    {QUERN_COMPAT_OPENCV, BILINEAR, "2", "01"},
    {QUERN_COMPAT_OPENCV, "5", "12", "01"},
    {QUERN_COMPAT_ONNX, NEAREST, ALL, "0123456"},
    {QUERN_COMPAT_ONNX, BILINEAR, "12345678", "0123456"},
    {QUERN_COMPAT_ONNX, "2", "123678", "0123456"},
};

static bool lists(const char *digits, unsigned value)
{
    return strchr(digits, (int)('0' + value % 10)) != NULL;
}

static bool exists(const quern_resize_params *params, quern_dtype dtype)
{
    for (const struct combination *c = combinations; c < combinations + COUNT_OF(combinations);
         c++) {
        if (c->compat == params->compat && lists(c->filters, params->filter) &&
            lists(c->dtypes, dtype) && lists(c->coords, params->coords))
            return true;
    }
    return false;
}

Test(refusals, exactly_the_documented_combinations_exist)
{
    for (unsigned i = 0; i < 10 * 7 * 6 * 11; i++) {
        struct call c = good_call(QUERN_F32 + i % 10);
        c.params =
            (quern_resize_params){.coords = i / 10 % 7, .filter = i / 70 % 6, .compat = i / 420};
        c.dst.h = c.dst.w = 3; /* OpenCV's area only shrinks */
        c.src.scale = c.dst.scale = c.params.compat == QUERN_COMPAT_PYTORCH_QUANTIZED ||
                                    c.params.compat == QUERN_COMPAT_ACL;
        bool wanted = exists(&c.params, c.src.dtype);
        cr_expect(quern_resize(NULL, &c.src, &c.dst, &c.params) ==
                          (wanted ? QUERN_OK : UNSUPPORTED) &&
                      is_zero(destination) != wanted,
                  "compat %d, filter %d, coords %d, dtype %d", c.params.compat, c.params.filter,
                  c.params.coords, c.src.dtype);
    }
}

Test(refusals, one_bad_pair_is_named_and_stops_the_batch)
{
    struct call c = good_call(QUERN_U8);
    quern_tensor srcs[] = {c.src, c.src};
    quern_tensor dsts[] = {c.dst, c.dst};
    dsts[1].data = neighbour;
    srcs[1].w = 0;
    EXPECT_REFUSED(quern_resize_batch(NULL, 2, srcs, dsts, NULL), INVALID, "pair 1: src.w is 0");
    cr_expect_eq(quern_last_error_index(), 1);
    EXPECT_REFUSED(quern_resize_batch(NULL, 2, NULL, dsts, NULL), INVALID, "srcs is NULL");
    cr_expect_eq(quern_last_error_index(), -1);
    EXPECT_REFUSED(quern_resize_batch(NULL, 2, srcs, NULL, NULL), INVALID, "dsts is NULL");
    EXPECT_REFUSED(quern_resize_batch(NULL, SIZE_MAX, srcs, dsts, NULL), QUERN_TOO_LARGE,
                   "count is");
    cr_expect(is_zero(destination) && is_zero(neighbour));
}

Test(refusals, null_arguments_and_bad_runs)
{
    struct call c = good_call(QUERN_U8);
    quern_plan *plan = NULL;
    EXPECT_REFUSED(quern_resize(NULL, NULL, &c.dst, NULL), INVALID, "src is NULL");
    EXPECT_REFUSED(quern_resize(NULL, &c.src, NULL, NULL), INVALID, "dst is NULL");
    EXPECT_REFUSED(quern_plan_resize(NULL, NULL, &c.dst, NULL, &plan), INVALID, "src is NULL");
    EXPECT_REFUSED(quern_plan_resize(NULL, &c.src, &c.dst, NULL, NULL), INVALID, "plan is NULL");
    EXPECT_REFUSED(quern_plan_run(NULL, 1, source, destination), INVALID, "plan is NULL");
    c.src.n = c.dst.n = 1;
    c.dst.image_stride = 8; /* fine for the one image that is planned */
    ASSERT_OK(quern_plan_resize(NULL, &c.src, &c.dst, NULL, &plan));
    EXPECT_REFUSED(quern_plan_run(plan, 2, source, destination), INVALID, "overlaps itself");
    EXPECT_REFUSED(quern_plan_run(plan, -1, source, destination), INVALID, "n is -1");
    EXPECT_REFUSED(quern_plan_run(plan, INT64_MAX, source, destination), QUERN_TOO_LARGE, "spans");
    EXPECT_REFUSED(quern_plan_run_part(plan, 1, source, destination, 0, 0), INVALID, "parts is 0");
    EXPECT_REFUSED(quern_plan_run_part(plan, 1, source, destination, 3, 3), INVALID, "part is 3");
    EXPECT_REFUSED(quern_plan_run_part(plan, 1, source, destination, -1, 3), INVALID, "part is -1");
    quern_plan_destroy(plan);
    cr_expect(is_zero(destination));
}

Test(acceptance, empty_tensors_need_no_data)
{
    for (int i = 0; i < 4; i++) {
        struct call c = good_call(QUERN_F32);
        c.src.data = c.dst.data = NULL;
        c.src.layout = c.dst.layout = i / 2 ? QUERN_NCHW : QUERN_NHWC;
        c.src.n = c.dst.n = i % 2;
        c.src.c = c.dst.c = 1 - i % 2;
        ASSERT_OK(quern_resize(NULL, &c.src, &c.dst, NULL));
        ASSERT_OK(plan_and_run(&c));
    }
    ASSERT_OK(quern_resize_batch(NULL, 0, NULL, NULL, NULL));
}

static void expect_no_effect(quern_resize_params plain, quern_resize_params idle,
                             int32_t zero_point)
{
    struct trial trial = plain_trial(QUERN_U8, plain, 19, 8, 7, 21);
    quern_tensor src = source_of(&trial);
    quern_tensor wanted = run_trial(NULL, &trial, &src);
    trial.params = idle;
    src.zero_point = zero_point;
    quern_tensor got = run_trial(NULL, &trial, &src);
    assert_same(&got, &wanted, "an idle option", describe_trial(&trial));
    free(src.data);
    free(wanted.data);
    free(got.data);
}

Test(acceptance, idle_wishes_have_no_effect)
{
    typedef quern_resize_params params;
    const quern_compat tflite = QUERN_COMPAT_TFLITE;
    const quern_coords corners = QUERN_ALIGN_CORNERS;
    expect_no_effect((params){.coords = corners}, (params){.coords = corners, .scale_h = 3}, 0);
    expect_no_effect((params){.coords = corners, .compat = tflite},
                     (params){.coords = corners, .compat = tflite, .scale_w = 3}, 0);
    expect_no_effect((params){.filter = QUERN_NEAREST},
                     (params){.filter = QUERN_NEAREST, .antialias = 1, .border = 1}, 0);
    expect_no_effect((params){.filter = QUERN_BOX}, (params){.filter = QUERN_BOX, .antialias = 1},
                     0);
    expect_no_effect((params){.compat = QUERN_COMPAT_PILLOW},
                     (params){.compat = QUERN_COMPAT_PILLOW, .antialias = -1}, 0);
    expect_no_effect((params){0}, (params){.border_value = 5}, 40);
}

/* Such a tensor can be described, though never held. UBSan watches the sizes derived from it. */
Test(acceptance, pixels_of_exabytes_are_planned_or_out_of_memory)
{
    uint64_t state = 51;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int64_t i = 0; i < 12; i++) {
            struct trial trial = random_trial(&state, kind, 100);
            quern_tensor *src = &trial.src.shape;
            quern_tensor *dst = &trial.dst.shape;
            *dst = *src;
            src->n = dst->n = src->h = dst->h = src->w = 1;
            dst->w = 1 + i % 2;
            src->c = dst->c = (INT64_MAX - 1) / item_bytes(kind.dtype) / dst->w;
            quern_plan *plan = NULL;
            quern_status status = quern_plan_resize(NULL, src, dst, &trial.params, &plan);
            cr_assert(status == QUERN_OK || status == QUERN_OUT_OF_MEMORY, "%s",
                      quern_last_error());
            quern_plan_destroy(plan);
        }
    }
}
