#include "images.h"

/* The fewest elements that are worth resizing as a row of their own. */
enum { SHORTEST_ROW = 64 };

static int64_t elements(const struct geometry *geometry, int begin, int end)
{
    int64_t product = 1;
    for (int i = begin; i < end; i++)
        product *= geometry->axes[i].in;
    return product;
}

static struct axis unchanged(int64_t size)
{
    return (struct axis){.in = size, .out = size, .end = 1};
}

int64_t images_of(const struct geometry *geometry, struct images *images)
{
    const struct axis *axes = geometry->axes;
    unsigned changed = changed_axes(geometry);
    if (!axes_are_adjacent(changed))
        return 0;
    int last = geometry->rank - 1;
    while (changed && !(changed >> last))
        last--;
    int64_t inner = elements(geometry, last + 1, geometry->rank);
    if (changed == 1u << last && inner >= SHORTEST_ROW) {
        *images = (struct images){axes[last], unchanged(inner), 1, QUERN_NCHW};
        return elements(geometry, 0, last);
    }
    *images = (struct images){last ? axes[last - 1] : unchanged(1), axes[last], inner, QUERN_NHWC};
    if (inner > 1)
        return elements(geometry, 0, last - 1);
    /* Small planes go faster as channels than as images. The first axis is the one that varies. */
    images->layout = QUERN_NCHW;
    images->channels = elements(geometry, 1, last - 1);
    return last > 1 ? axes[0].in : 1;
}

static bool axes_equal(const struct axis *a, const struct axis *b)
{
    return a->in == b->in && a->out == b->out && a->scale == b->scale && a->start == b->start &&
           a->end == b->end;
}

bool images_equal(const struct images *a, const struct images *b)
{
    return axes_equal(&a->rows, &b->rows) && axes_equal(&a->columns, &b->columns) &&
           a->channels == b->channels && a->layout == b->layout;
}

static quern_tensor tensor_of(const struct resize *resize, struct quantization quantization,
                              const struct images *images, int64_t h, int64_t w)
{
    return (quern_tensor){.dtype = resize->dtype,
                          .layout = images->layout,
                          .n = 1,
                          .c = images->channels,
                          .h = h,
                          .w = w,
                          .scale = quantization.scale,
                          .zero_point = quantization.zero_point};
}

quern_status images_plan(quern_context *context, const struct resize *resize,
                         const struct images *images, quern_plan **plan)
{
    const struct axis *rows = &images->rows, *columns = &images->columns;
    quern_tensor src = tensor_of(resize, resize->src, images, rows->in, columns->in);
    quern_tensor dst = tensor_of(resize, resize->dst, images, rows->out, columns->out);
    quern_resize_params params = resize->params;
    params.scale_h = rows->scale;
    params.scale_w = columns->scale;
    if (params.coords == QUERN_TF_CROP_AND_RESIZE)
        params.box = (quern_box){columns->start, rows->start, columns->end, rows->end};
    return quern_plan_resize(context, &src, &dst, &params, plan);
}
