#include "unfold/unfold.h"

void quern_unfolder_init(struct unfolder *plan, const struct copy_kernels *kernels,
                         const struct view *src, const struct view *dst,
                         const struct window_grid *windows)
{
    *plan = (struct unfolder){.kernels = kernels, .src = *src, .dst = *dst, .windows = *windows};
    plan->padding = quern_unfold_padding(src);
    plan->ops = dst->layout == QUERN_NCHW ? &quern_planes_ops : &quern_pixels_ops;
    if (dst->c && quern_copy_ops.choose(plan)) {
        plan->ops = &quern_copy_ops;
    } else if (!dst->c || !plan->ops->choose(plan)) {
        plan->ops = &quern_lines_ops;
        plan->ops->choose(plan);
    }
    struct arena tables = {0};
    plan->ops->build(plan, &tables);
    plan->table_bytes = tables.used;
}
