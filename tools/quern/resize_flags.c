#include "resize_flags.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"

/* As screens and cameras are spoken of: the width comes first. */
static bool scan_width_by_height(const char *text, int64_t pair[2])
{
    size_t digits = strspn(text, "0123456789 ");
    size_t sign = strncmp(text + digits, "\u00D7", 2) == 0 ? 2 : strspn(text + digits, "xX");
    char swapped[64];
    while (digits > 0 && text[digits - 1] == ' ') {
        digits--;
        sign += sign > 0;
    }
    return sign > 0 &&
           snprintf(swapped, sizeof swapped, "%s,%.*s", text + digits + sign, (int)digits, text) <
               (int)sizeof swapped &&
           scan_integers(swapped, 1, pair, 2) == 2;
}

bool read_size(const struct flag *flag, const char *text)
{
    int64_t pair[2] = {0};
    int count = scan_width_by_height(text, pair) ? 2 : scan_integers(text, 1, pair, 2);
    if (count == 0)
        return refuse_value(flag, text, "one whole number, WIDTHxHEIGHT or H,W, each 1 or more");
    *(quern_size *)flag->target = (quern_size){pair[0], pair[count - 1]};
    return true;
}

static bool read_cubic_coeff(const struct flag *flag, const char *text)
{
    double a = 0;
    if (!scan_reals(text, &a, 1) || a < -FLT_MAX || a > FLT_MAX)
        return refuse_value(flag, text, "a number, such as -0.5");
    *(float *)flag->target = (float)a != 0 ? (float)a : FLT_MIN; /* 0 would mean the default */
    return true;
}

struct resize_flags resize_flags(quern_size *size, quern_resize_params *params)
{
    return (struct resize_flags){{
        HEADING("Size and filter"),
        {"size", "N", "the output's size: N for a square, WxH as in 640x480, or H,W", read_size,
         .target = size},
        {"height", "H", "the output's height", read_positive, .target = &size->h},
        {"width", "W", "the output's width", read_positive, .target = &size->w},
        {"filter", "F", "the filter", read_name, &params->filter, .names = filter_names},
        {"antialias", NULL, "widen the filter when shrinking", read_on,
         .target = &params->antialias},
        {"coords", "C", "where samples lie", read_name, &params->coords, .names = coords_names},
        {"compat", "NAME", "whose arithmetic to match", read_name, &params->compat,
         .names = compat_names},
        {"border", "B", "what lies beyond the edge", read_name, &params->border,
         .names = border_names},
        {"border-value", "V", "the constant border, as stored in the input", read_real,
         .target = &params->border_value},
        {"nearest-mode", "M", "for --compat onnx: how nearest rounds", read_name,
         &params->nearest_mode, .names = nearest_mode_names},
        {"cubic-coeff-a", "A", "for --compat onnx: bicubic's a (default -0.75)", read_cubic_coeff,
         .target = &params->cubic_coeff_a},
        {"exclude-outside", NULL, "for --compat onnx: taps beyond the edge get no weight", read_on,
         .target = &params->exclude_outside},
        {0},
    }};
}

static bool read_box(const struct flag *flag, const char *text)
{
    struct boxes *boxes = flag->target;
    double edges[4] = {0};
    if (scan_reals(text, edges, 4) != 4 || edges[0] < 0 || edges[1] < 0 || edges[2] <= edges[0] ||
        edges[3] <= edges[1])
        return refuse_value(
            flag, text, "LEFT,TOP,RIGHT,BOTTOM, from 0, with RIGHT over LEFT and BOTTOM over TOP");
    if (boxes->count == MAX_BOXES)
        return FAILED("--box is given more than %d times", MAX_BOXES);
    boxes->boxes[boxes->count++] = (quern_box){edges[0], edges[1], edges[2], edges[3]};
    return true;
}

static bool read_background(const struct flag *flag, const char *text)
{
    quern_preprocess_params *params = flag->target;
    double colour[3] = {0};
    int count = scan_reals(text, colour, 3);
    if (count != 1 && count != 3)
        return refuse_value(flag, text, "one pixel value or R,G,B, such as 255 for white");
    for (int i = 0; i < 3; i++)
        params->background[i] = (float)colour[i % count];
    params->composite = 1;
    return true;
}

static bool read_budget(const struct flag *flag, const char *text)
{
    quern_preset *preset = flag->target;
    int64_t pixels[2] = {0};
    int count = scan_integers(text, 0, pixels, 2);
    if (count == 0 || pixels[count - 1] == 0 || pixels[0] > pixels[count - 1])
        return refuse_value(flag, text, "the most pixels, or LEAST,MOST");
    preset->min_pixels = count == 2 ? pixels[0] : preset->min_pixels;
    preset->max_pixels = pixels[count - 1];
    return true;
}

struct resize_flags source_flags(quern_preset *preset, struct boxes *boxes,
                                 int32_t *scaled_decoding)
{
    return (struct resize_flags){{
        HEADING("A size by each image's own proportions"),
        {"short-side", "N", "the shorter side of the resized image", read_count,
         .target = &preset->params.short_side},
        {"long-side", "N", "the longer side; with --short-side, its cap", read_count,
         .target = &preset->long_side},
        {"rounding", "R", "of the other side, as in", read_name, &preset->rounding,
         .names = rounding_names},
        {"pixel-budget", "N", "keep the size, or shrink to N pixels; also LEAST,MOST", read_budget,
         .target = preset},
        {"multiple", "N", "sides come in multiples of this", read_positive,
         .target = &preset->multiple},
        HEADING("What is resized"),
        {"box", "L,T,R,B", "this part of the image: left, top, right and bottom, in pixels",
         read_box, .target = boxes},
        {"background", "R,G,B", "lay a transparent image over this colour first", read_background,
         .target = &preset->params},
        {"premultiply", NULL, "keep alpha, and weigh the colours by it", read_on,
         .target = &preset->params.resize.premultiply},
        {"scaled-decoding", NULL, "shrink a JPEG as it is decoded: faster, with other values",
         read_on, .target = scaled_decoding},
        {0},
    }};
}

void settle_decoding(struct job *job, const quern_preprocess_params *params,
                     const struct boxes *boxes, const char *command)
{
    if (job->scaled_decoding && boxes->count > 0)
        usage_error(command, "give either --scaled-decoding or --box, not both");
    if (params->composite && params->resize.premultiply)
        usage_error(command, "give either --background or --premultiply, not both");
    if ((params->composite || params->resize.premultiply) && job->decoding.mode == QUERN_DECODE_RGB)
        job->decoding.mode = QUERN_DECODE_KEEP_ALPHA;
}

bool read_scale(const struct flag *flag, const char *text)
{
    double scale = 0;
    if (!scan_reals(text, &scale, 1) || scale < FLT_MIN || scale > FLT_MAX)
        return refuse_value(flag, text, "a number above 0 that fits a float");
    *(float *)flag->target = (float)scale;
    return true;
}
