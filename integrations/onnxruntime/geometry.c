/* Output sizes are worked out in float, as the CPU provider does, because the rest of the model
 * counts on them: 10 times a scale of 0.7 is 7 there, and 6 in ONNX's reference. */
#include "geometry.h"

#include <inttypes.h>
#include <math.h>

#define REFUSE(...) ort_error(ORT_INVALID_ARGUMENT, __VA_ARGS__)

/* The axes that the inputs list, in their order. */
struct listed {
    size_t count;
    struct axis *axes[MAX_RANK];
};

static OrtStatus *set_output(struct axis *axis, float size)
{
    if (!(size < 0x1p62f))
        return REFUSE("an axis of %" PRId64 " would grow to %g", axis->in, (double)size);
    axis->out = (int64_t)size;
    return NULL;
}

static OrtStatus *apply_scales(const struct listed *listed, const float *scales)
{
    for (size_t i = 0; i < listed->count; i++) {
        struct axis *axis = listed->axes[i];
        if (!(scales[i] > 0) || isinf(scales[i]))
            return REFUSE("scales[%zu] is %g; it must be finite and above 0", i, (double)scales[i]);
        axis->scale = scales[i];
        if (scales[i] != 1)
            TRY(set_output(axis, scales[i] * (float)axis->in));
    }
    return NULL;
}

static OrtStatus *apply_sizes(const struct listed *listed, const int64_t *sizes)
{
    for (size_t i = 0; i < listed->count; i++) {
        struct axis *axis = listed->axes[i];
        if (axis->in ? sizes[i] <= 0 : sizes[i] != 0)
            return REFUSE("sizes[%zu] is %" PRId64 "; for an axis of %" PRId64 " it must be %s", i,
                          sizes[i], axis->in, axis->in ? "above 0" : "0");
        axis->out = sizes[i];
    }
    return NULL;
}

static double ratio(const struct axis *axis)
{
    return axis->in ? (double)axis->out / (double)axis->in : 1;
}

static OrtStatus *keep_aspect_ratio(const struct listed *listed, enum aspect_policy policy)
{
    double scale = policy == NOT_LARGER ? INFINITY : 0;
    for (size_t i = 0; i < listed->count; i++)
        scale = (policy == NOT_LARGER ? fmin : fmax)(scale, ratio(listed->axes[i]));
    for (size_t i = 0; i < listed->count; i++) {
        struct axis *axis = listed->axes[i];
        axis->scale = scale;
        TRY(set_output(axis, roundf((float)scale * (float)axis->in)));
    }
    return NULL;
}

/* As a float, a scale of 0.2 is a little more than a fifth, so exact arithmetic would round
 * 1 / scale down to 4. The CPU provider's floats give 5, as the model's author meant. Moving the
 * scale by its own rounding error puts such positions on the side that a true tie takes. */
static void restore_ties(const struct listed *listed, quern_nearest_mode mode)
{
    bool ties_go_up = mode == QUERN_NEAREST_FLOOR || mode == QUERN_NEAREST_ROUND_PREFER_CEIL;
    for (size_t i = 0; i < listed->count; i++) {
        struct axis *axis = listed->axes[i];
        if (axis->scale * (double)axis->in != (double)axis->out)
            axis->scale *= ties_go_up ? 1 - 0x1p-24 : 1 + 0x1p-24;
    }
}

/* The CPU provider also takes a roi for every axis where `axes` lists only some. */
static OrtStatus *apply_roi(const struct listed *listed, const struct array *roi,
                            struct geometry *geometry)
{
    size_t count = roi->count / 2;
    if (roi->count != 2 * listed->count && roi->count != 2 * (size_t)geometry->rank)
        return REFUSE("roi has %zu elements; it must have %zu", roi->count, 2 * listed->count);
    const float *edges = roi->data;
    for (size_t i = 0; i < count; i++) {
        struct axis *axis = count == listed->count ? listed->axes[i] : &geometry->axes[i];
        axis->start = edges[i];
        axis->end = edges[count + i];
    }
    return NULL;
}

static OrtStatus *start_unchanged(const struct resize *resize, const struct array *x,
                                  struct geometry *geometry, struct listed *listed)
{
    if (x->rank < 1 || x->rank > MAX_RANK)
        return REFUSE("X has rank %zu; it must have 1 to %d axes", x->rank, MAX_RANK);
    geometry->rank = (int)x->rank;
    for (int i = 0; i < geometry->rank; i++)
        geometry->axes[i] = (struct axis){.in = x->dims[i], .out = x->dims[i], .end = 1};
    int indices[MAX_RANK];
    int count = listed_axes(resize, geometry->rank, indices);
    if (count == UNKNOWN)
        return REFUSE("axes must be distinct, and within X's rank of %d", geometry->rank);
    for (int i = 0; i < count; i++)
        listed->axes[listed->count++] = &geometry->axes[indices[i]];
    return NULL;
}

OrtStatus *geometry_of(const struct resize *resize, const struct array inputs[INPUT_COUNT],
                       struct geometry *geometry)
{
    struct listed listed = {0};
    TRY(start_unchanged(resize, &inputs[INPUT_X], geometry, &listed));
    const struct array *scales = &inputs[INPUT_SCALES], *sizes = &inputs[INPUT_SIZES];
    if (scales->count + sizes->count != listed.count || (scales->count && sizes->count))
        return REFUSE("scales has %zu elements and sizes %zu; one must have %zu, the other none",
                      scales->count, sizes->count, listed.count);
    TRY(scales->count ? apply_scales(&listed, scales->data) : apply_sizes(&listed, sizes->data));
    if (sizes->count && resize->policy != STRETCH)
        TRY(keep_aspect_ratio(&listed, resize->policy));
    if (resize->params.filter == QUERN_NEAREST &&
        resize->params.coords != QUERN_HALF_PIXEL_SYMMETRIC)
        restore_ties(&listed, resize->params.nearest_mode);
    if (resize->params.coords == QUERN_TF_CROP_AND_RESIZE && inputs[INPUT_ROI].count)
        TRY(apply_roi(&listed, &inputs[INPUT_ROI], geometry));
    return NULL;
}
