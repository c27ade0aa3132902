/* Unfolds that leave every byte where it is: windows of one pixel, or one window of all. */
#include <stdio.h>
#include <string.h>

#include "unfold/unfold.h"

enum { ROW_BYTES = 4 << 10 }; /* of work */

static bool is_dense(const struct view *view)
{
    const int64_t pixel = pixel_bytes(view);
    return (view->w == 1 || view->pixel_stride == pixel) &&
           (view->h == 1 || view->row_stride == saturating_mul(view->w, pixel)) &&
           (view->planes == 1 || view->plane_stride == saturating_mul(view->h * view->w, pixel));
}

static bool takes_each_once(const struct window_axis *axis, int64_t count)
{
    return stays_inside(axis) && axis->stride == 1 && axis->dilation == 1 && count == axis->size;
}

static bool choose(struct unfolder *plan)
{
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    const bool one_window = takes_each_once(y, y->kernel) && takes_each_once(x, x->kernel);
    const bool one_tap = takes_each_once(y, y->windows) && takes_each_once(x, x->windows) &&
                         plan->src.layout == plan->dst.layout;
    const int64_t elements = min64(plan->dst.image_span, ROW_BYTES) / plan->dst.element_size;
    plan->image = (struct task){.rows = ceil_div(plan->dst.image_span, ROW_BYTES),
                                .row_elements = elements,
                                .row_cost = write_cost(&plan->dst, elements)};
    return (one_window || one_tap) && is_dense(&plan->src) && is_dense(&plan->dst);
}

static void run(const struct unfolder *plan, const struct unfold_rows *rows)
{
    const int64_t per_image = plan->image.rows;
    for (int64_t image = rows->begin / per_image; image * per_image < rows->end; image++) {
        const int64_t begin = max64(rows->begin - image * per_image, 0) * ROW_BYTES;
        const int64_t end = min64(min64(rows->end - image * per_image, per_image) * ROW_BYTES,
                                  plan->dst.image_span);
        memcpy(rows->dst + image * plan->dst.image_stride + begin,
               rows->src + image * plan->src.image_stride + begin, (size_t)(end - begin));
    }
}

static void name_loops(const struct unfolder *plan, char *text, size_t size)
{
    (void)plan;
    (void)snprintf(text, size, "unfold as one copy");
}

const struct unfold_ops quern_copy_ops = {choose, quern_unfold_no_tables, run, name_loops};
