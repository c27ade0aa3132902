/* Writes the output line by line, straight from the source: padding, pixels, padding. */
#include <stdio.h>

#include "simd/copy/strided.h"
#include "unfold/unfold.h"

enum { LINE_COST = 30 };

/* `count` runs of `bytes` each, of which `inside` come from the source. */
struct line {
    int64_t count, bytes;
    struct interval inside;
    int64_t offset, step; /* bytes from a source row's start to the first run, and between two */
};

static struct line line_of(const struct view *src, int64_t first, int64_t step, int64_t count,
                           int64_t bytes)
{
    struct line line = {count, bytes, inside_interval(first, step, count, src->w), 0, bytes};
    if (line.inside.begin < line.inside.end)
        line.offset = (first + line.inside.begin * step) * src->pixel_stride;
    if (line.inside.begin + 1 < line.inside.end)
        line.step = step * src->pixel_stride;
    return line;
}

static void pad(const struct unfolder *plan, uint8_t *to, int64_t bytes)
{
    if (bytes)
        plan->kernels->fill(to, bytes, 1, 0, plan->padding);
}

static void copy_inside(const struct unfolder *plan, const struct line *line, uint8_t *to,
                        const uint8_t *from)
{
    int64_t count = line->inside.end - line->inside.begin;
    int64_t element_size = plan->src.element_size;
    if (line->step == line->bytes) {
        if (count)
            copy_clipped(plan, to, from, ONCE, ONCE, count * line->bytes);
        return;
    }
    int64_t done = 0;
    if (line->bytes == element_size && line->step <= MAX_SUBSAMPLE_STEP * element_size &&
        count > WIDEST_VECTOR) {
        done = count - 1; /* subsampling would read on past the last run */
        enum copy_loop loop = subsampling_loop(line->step / element_size);
        plan->kernels->subsample(
            to, from, &(struct subsampling){ONCE, ONCE, done, element_size, false, loop});
    }
    quern_copy_pixels(to + done * line->bytes, line->bytes, from + done * line->step, line->step,
                      count - done, line->bytes);
}

static void write_line(const struct unfolder *plan, const struct line *line, uint8_t *to,
                       const uint8_t *plane, int64_t y)
{
    if (y < 0 || y >= plan->src.h) {
        pad(plan, to, line->count * line->bytes);
        return;
    }
    const uint8_t *from = plane + y * plan->src.row_stride + line->offset;
    pad(plan, to, line->inside.begin * line->bytes);
    copy_inside(plan, line, to + line->inside.begin * line->bytes, from);
    pad(plan, to + line->inside.end * line->bytes, (line->count - line->inside.end) * line->bytes);
}

/* A row of work is a row of one destination plane. */
static void run_to_planes(const struct unfolder *plan, const struct unfold_rows *rows)
{
    const struct view *src = &plan->src;
    const struct view *dst = &plan->dst;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    for (int64_t row = rows->begin; row < rows->end;) {
        int64_t image = row / dst->h / dst->c;
        int64_t channel = row / dst->h % dst->c;
        int64_t in_pixel = channel % src->channels;
        int64_t kx = channel / src->channels % x->kernel;
        int64_t ky = channel / src->channels / x->kernel % y->kernel;
        int64_t plane = channel / src->channels / x->kernel / y->kernel;
        const uint8_t *from = rows->src + image * src->image_stride + plane * src->plane_stride +
                              in_pixel * src->element_size;
        uint8_t *to = rows->dst + image * dst->image_stride + channel * dst->plane_stride;
        struct line line =
            line_of(src, tap_position(x, 0, kx), x->stride, dst->w, src->element_size);
        for (int64_t oy = row % dst->h; oy < dst->h && row < rows->end; oy++, row++)
            write_line(plan, &line, to + oy * dst->row_stride, from, tap_position(y, oy, ky));
    }
}

void quern_unfold_window(const struct unfolder *plan, uint8_t *to, const uint8_t *image, int64_t oy,
                         int64_t ox)
{
    const struct view *src = &plan->src;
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
static void run_to_pixels(const struct unfolder *plan, const struct unfold_rows *rows)
{
    const struct view *dst = &plan->dst;
    for (int64_t row = rows->begin; row < rows->end; row++) {
        int64_t image = row / dst->h;
        int64_t oy = row % dst->h;
        uint8_t *to = rows->dst + image * dst->image_stride + oy * dst->row_stride;
        for (int64_t ox = 0; ox < dst->w; ox++)
            quern_unfold_window(plan, to + ox * dst->pixel_stride,
                                rows->src + image * plan->src.image_stride, oy, ox);
    }
}

static void run(const struct unfolder *plan, const struct unfold_rows *rows)
{
    (plan->dst.layout == QUERN_NCHW ? run_to_planes : run_to_pixels)(plan, rows);
}

/* It needs no table and no scratch, so it never declines. */
static bool choose(struct unfolder *plan)
{
    const struct view *dst = &plan->dst;
    int64_t elements = dst->w * dst->channels;
    plan->image = (struct task){.rows = dst->c ? dst->planes * dst->h : 0,
                                .row_elements = elements,
                                .row_cost = LINE_COST + write_cost(dst, elements)};
    return true;
}

void quern_unfold_no_tables(struct unfolder *plan, struct arena *tables)
{
    (void)plan, (void)tables;
}

static void name_loops(const struct unfolder *plan, char *text, size_t size)
{
    (void)plan;
    (void)snprintf(text, size, "unfold lines");
}

const struct unfold_ops quern_lines_ops = {choose, quern_unfold_no_tables, run, name_loops};
