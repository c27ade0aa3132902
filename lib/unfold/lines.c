/* Writes the output line by line, straight from the source: padding, pixels, padding. */

#include "base/status.h"
#include "unfold/unfold.h"

enum { LINE_COST = 30 };

/* `count` pieces of `bytes` each, of which `inside` come from the source. */
struct line {
    int64_t count, bytes;
    struct range inside;
    int64_t offset, step; /* bytes from a source row's start to the first piece, and between two */
};

static struct line line_of(const struct view *src, int64_t first, int64_t step, int64_t count,
                           int64_t bytes)
{
    struct line line = {count, bytes, inside_range(first, step, count, src->w), 0, bytes};
    if (line.inside.begin < line.inside.end)
        line.offset = (first + line.inside.begin * step) * src->pixel_stride;
    if (line.inside.begin + 1 < line.inside.end)
        line.step = step * src->pixel_stride;
    return line;
}

static void pad(const struct unfold_plan *plan, uint8_t *to, int64_t bytes)
{
    if (bytes)
        plan->kernels->fill(to, bytes, 1, 0, plan->padding);
}

static void copy_pieces(const struct unfold_plan *plan, const struct line *line, uint8_t *to,
                        const uint8_t *from)
{
    int64_t count = line->inside.end - line->inside.begin;
    int64_t element_size = plan->base.src.element_size;
    if (line->step == line->bytes) {
        static const int64_t start = 0;
        if (count)
            plan->kernels->copy_runs(to, from,
                                     &(struct runs){ONCE, ONCE, &start, 1, count * line->bytes});
        return;
    }
    int64_t done = 0;
    if (line->bytes == element_size && line->step <= MAX_PICK_STEP * element_size &&
        count > WIDEST_VECTOR) {
        done = count - 1; /* a pick would read on past the last piece */
        plan->kernels->pick(
            to, from,
            &(struct picks){ONCE, ONCE, done, line->step / element_size, element_size, false});
    }
    quern_gather(to + done * line->bytes, from + done * line->step, count - done, line->step,
                 line->bytes);
}

static void write_line(const struct unfold_plan *plan, const struct line *line, uint8_t *to,
                       const uint8_t *plane, int64_t y)
{
    if (y < 0 || y >= plan->base.src.h) {
        pad(plan, to, line->count * line->bytes);
        return;
    }
    const uint8_t *from = plane + y * plan->base.src.row_stride + line->offset;
    pad(plan, to, line->inside.begin * line->bytes);
    copy_pieces(plan, line, to + line->inside.begin * line->bytes, from);
    pad(plan, to + line->inside.end * line->bytes, (line->count - line->inside.end) * line->bytes);
}

/* A row of work is a row of one destination plane. */
static void run_to_planes(const void *context, const struct task_range *range)
{
    const struct plan_job *job = context;
    const struct unfold_plan *plan = (const struct unfold_plan *)job->plan;
    const struct view *src = &plan->base.src;
    const struct view *dst = &plan->base.dst;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    for (int64_t row = range->begin; row < range->end;) {
        int64_t image = row / dst->h / dst->c;
        int64_t channel = row / dst->h % dst->c;
        int64_t lane = channel % src->channels;
        int64_t kx = channel / src->channels % x->kernel;
        int64_t ky = channel / src->channels / x->kernel % y->kernel;
        int64_t plane = channel / src->channels / x->kernel / y->kernel;
        const uint8_t *from = job->src + image * src->image_stride + plane * src->plane_stride +
                              lane * src->element_size;
        uint8_t *to = job->dst + image * dst->image_stride + channel * dst->plane_stride;
        struct line line =
            line_of(src, tap_position(x, 0, kx), x->stride, dst->w, src->element_size);
        for (int64_t oy = row % dst->h; oy < dst->h && row < range->end; oy++, row++)
            write_line(plan, &line, to + oy * dst->row_stride, from, tap_position(y, oy, ky));
    }
}

void quern_unfold_window(const struct unfold_plan *plan, uint8_t *to, const uint8_t *image,
                         int64_t oy, int64_t ox)
{
    const struct view *src = &plan->base.src;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    struct line line = line_of(src, tap_position(x, ox, 0), x->dilation, x->kernel,
                               src->channels * src->element_size);
    for (int64_t plane = 0; plane < src->planes; plane++) {
        for (int64_t ky = 0; ky < y->kernel; ky++, to += line.count * line.bytes)
            write_line(plan, &line, to, image + plane * src->plane_stride, tap_position(y, oy, ky));
    }
}

/* A row of work is a row of destination pixels. */
static void run_to_pixels(const void *context, const struct task_range *range)
{
    const struct plan_job *job = context;
    const struct unfold_plan *plan = (const struct unfold_plan *)job->plan;
    const struct view *dst = &plan->base.dst;
    for (int64_t row = range->begin; row < range->end; row++) {
        int64_t image = row / dst->h;
        int64_t oy = row % dst->h;
        uint8_t *to = job->dst + image * dst->image_stride + oy * dst->row_stride;
        for (int64_t ox = 0; ox < dst->w; ox++)
            quern_unfold_window(plan, to + ox * dst->pixel_stride,
                                job->src + image * plan->base.src.image_stride, oy, ox);
    }
}

quern_status quern_unfold_plan_lines(const struct unfold_plan *draft, struct unfold_plan **plan)
{
    const struct view *dst = &draft->base.dst;
    int64_t elements = dst->w * dst->channels;
    TRY(quern_unfold_allocate(draft, sizeof **plan, plan));
    (*plan)->driver = "unfold lines";
    (*plan)->base.run = dst->layout == QUERN_NCHW ? run_to_planes : run_to_pixels;
    (*plan)->base.image = (struct task){.rows = dst->planes * dst->h,
                                        .row_elements = elements,
                                        .row_cost = LINE_COST + write_cost(dst, elements)};
    return QUERN_OK;
}
