#include "general.h"

#include <math.h>

#include "element.h"

/* The inputs along one axis that an output reads. They may lie beyond its ends. */
struct window {
    int64_t first, last;
    double centre;
    double shrink; /* below 1 widens the filter */
    bool outside;  /* the output is extrapolated */
};

struct sampler {
    const struct resize *resize;
    const struct geometry *geometry;
    const void *src;
    struct window windows[MAX_RANK];
};

static double scale_of(const struct axis *axis)
{
    return axis->scale != 0 ? axis->scale : (double)axis->out / (double)axis->in;
}

static double position(quern_coords coords, const struct axis *axis, double i)
{
    double scale = scale_of(axis), in = (double)axis->in, out = (double)axis->out;
    double span = axis->end - axis->start;
    switch (coords) {
    case QUERN_ALIGN_CORNERS: return out == 1 ? 0 : i * (in - 1) / (out - 1);
    case QUERN_ASYMMETRIC: return i / scale;
    case QUERN_HALF_PIXEL_SYMMETRIC:
        return in / 2 * (1 - out / (scale * in)) + (i + 0.5) / scale - 0.5;
    case QUERN_PYTORCH_HALF_PIXEL: return out == 1 ? 0 : (i + 0.5) / scale - 0.5;
    case QUERN_TF_CROP_AND_RESIZE:
        return axis->start * (in - 1) +
               (out == 1 ? span * (in - 1) / 2 : i * span * (in - 1) / (out - 1));
    default: return (i + 0.5) / scale - 0.5;
    }
}

static double nearest(quern_nearest_mode mode, double x)
{
    double below = floor(x);
    switch (mode) {
    case QUERN_NEAREST_FLOOR: return below;
    case QUERN_NEAREST_CEIL: return ceil(x);
    case QUERN_NEAREST_ROUND_PREFER_CEIL: return below + (x - below >= 0.5);
    default: return below + (x - below > 0.5);
    }
}

static int64_t clamp_index(int64_t index, const struct axis *axis)
{
    return index < 0 ? 0 : index < axis->in ? index : axis->in - 1;
}

static struct window one_input(int64_t index)
{
    return (struct window){.first = index, .last = index};
}

static struct window window_of(const quern_resize_params *params, const struct axis *axis,
                               int64_t i)
{
    if (!axis_changes(axis))
        return one_input(i);
    double x = position(params->coords, axis, (double)i);
    if (params->coords == QUERN_TF_CROP_AND_RESIZE && !(x >= 0 && x <= (double)(axis->in - 1)))
        return (struct window){.outside = true};
    if (params->filter == QUERN_NEAREST)
        return one_input(clamp_index((int64_t)nearest(params->nearest_mode, x), axis));
    double shrink = params->antialias ? fmin(scale_of(axis), 1) : 1;
    double reach = (params->filter == QUERN_BICUBIC ? 2 : 1) / shrink;
    struct window window = {(int64_t)floor(x - reach) + 1, (int64_t)ceil(x + reach) - 1, x, shrink,
                            false};
    if (params->exclude_outside) {
        window.first = clamp_index(window.first, axis);
        window.last = clamp_index(window.last, axis);
    }
    return window;
}

static double weight_at(const quern_resize_params *params, double distance)
{
    double a = params->cubic_coeff_a, x = fabs(distance);
    if (params->filter == QUERN_BILINEAR)
        return 1 - x;
    return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

/* Sums over the windows of this axis and the later ones. `outer` indexes the earlier ones. */
static double sample(const struct sampler *sampler, int index, int64_t outer)
{
    if (index == sampler->geometry->rank)
        return element_load(sampler->resize->dtype, sampler->src, outer);
    const struct axis *axis = &sampler->geometry->axes[index];
    const struct window *window = &sampler->windows[index];
    if (window->first == window->last)
        return sample(sampler, index + 1, outer * axis->in + clamp_index(window->first, axis));
    double sum = 0, weights = 0;
    for (int64_t i = window->first; i <= window->last; i++) {
        double weight =
            weight_at(&sampler->resize->params, ((double)i - window->centre) * window->shrink);
        sum += weight * sample(sampler, index + 1, outer * axis->in + clamp_index(i, axis));
        weights += weight;
    }
    return sum / weights;
}

/* Finds the windows of an output, from the last axis back. With `follows`, those of the output
 * before it are there, and most stay. */
static void move_to(struct sampler *sampler, int64_t element, bool follows)
{
    for (int i = sampler->geometry->rank - 1; i >= 0; i--) {
        const struct axis *axis = &sampler->geometry->axes[i];
        sampler->windows[i] = window_of(&sampler->resize->params, axis, element % axis->out);
        if (follows && element % axis->out)
            return;
        element /= axis->out;
    }
}

static double output(const struct sampler *sampler)
{
    for (int i = 0; i < sampler->geometry->rank; i++) {
        if (sampler->windows[i].outside)
            return sampler->resize->params.border_value;
    }
    return sample(sampler, 0, 0);
}

void general_resize(const struct resize *resize, const struct geometry *geometry, const void *src,
                    void *dst, int64_t begin, int64_t end)
{
    struct sampler sampler = {.resize = resize, .geometry = geometry, .src = src};
    for (int64_t i = begin; i < end; i++) {
        move_to(&sampler, i, i > begin);
        double value = output(&sampler);
        if (requantizes(resize))
            value = rint((value - resize->src.zero_point) * resize->src.scale / resize->dst.scale) +
                    resize->dst.zero_point;
        element_store(resize->dtype, dst, i, value);
    }
}
