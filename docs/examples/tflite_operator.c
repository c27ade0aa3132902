/* Replaces TFLite's RESIZE_BILINEAR operator on an int8 tensor, with the same bytes. */
#include <quern/quern.h>
#include <stdbool.h>
#include <stdio.h>

/* The operator's ResizeBilinearOptions. */
struct options {
    bool align_corners, half_pixel_centers;
};

/* The operator's Prepare step. Its Eval step is quern_plan_run(). */
static quern_status prepare(const quern_tensor *input, int64_t height, int64_t width,
                            struct options options, quern_plan **plan)
{
    quern_tensor output = *input; /* TFLite gives both the same scale and zero point */
    output.h = height;
    output.w = width;
    quern_resize_params params = {.compat = QUERN_COMPAT_TFLITE, .coords = QUERN_ASYMMETRIC};
    if (options.align_corners)
        params.coords = QUERN_ALIGN_CORNERS;
    else if (options.half_pixel_centers)
        params.coords = QUERN_HALF_PIXEL;
    return quern_plan_resize(NULL, input, &output, &params, plan);
}

int main(void)
{
    const int8_t in[2][3] = {{-128, -3, 127}, {50, -77, 9}};
    int8_t out[3][7];
    quern_tensor input = {.dtype = QUERN_I8, .layout = QUERN_NHWC, .n = 1, .c = 1, .h = 2, .w = 3};
    input.scale = 0.0625F;
    input.zero_point = -3;

    quern_plan *plan = NULL;
    quern_status status =
        prepare(&input, 3, 7, (struct options){.half_pixel_centers = true}, &plan);
    if (status == QUERN_OK)
        status = quern_plan_run(plan, input.n, in, out);
    quern_plan_destroy(plan);
    if (status != QUERN_OK) {
        fprintf(stderr, "%s\n", quern_last_error());
        return 1;
    }
    for (int i = 0; i < 3 * 7; i++)
        printf("%d%c", out[i / 7][i % 7], i % 7 < 6 ? ' ' : '\n');
    return 0;
}
