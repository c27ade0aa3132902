#include "resize_flags.h"

#include <float.h>

struct resize_flags resize_flags(int64_t size[2], quern_resize_params *params)
{
    return (struct resize_flags){{
        {"size", "N", "the output's height and width; also H,W", read_pair, .target = size},
        {"height", "H", "the output's height", read_positive, .target = &size[0]},
        {"width", "W", "the output's width", read_positive, .target = &size[1]},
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
        {0},
    }};
}

bool read_scale(const struct flag *flag, const char *text)
{
    double scale = 0;
    if (!scan_reals(text, &scale, 1) || scale < FLT_MIN || scale > FLT_MAX)
        return refuse_value(flag, text, "a number above 0 that fits a float");
    *(float *)flag->target = (float)scale;
    return true;
}
