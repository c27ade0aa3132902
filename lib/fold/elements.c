/* Sums one element at a time, for the geometry whose tables would be too large. */
#include "fold/fold.h"

static double sum_of(quern_dtype dtype, const uint8_t *from, const struct covering_taps *rows,
                     const struct covering_taps *columns)
{
    double sum = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const uint8_t *row = from + rows->offset + i * rows->step;
        for (int64_t j = 0; j < columns->count; j++) {
            double term = quern_load_element(dtype, row + columns->offset + j * columns->step);
            sum = dtype == QUERN_F64 ? sum + term : (float)sum + (float)term;
        }
    }
    return sum;
}

void quern_fold_elements(const struct folder *plan, uint8_t *to, const uint8_t *from, int64_t y)
{
    const struct view *dst = &plan->dst;
    struct covering_taps rows = quern_covering_taps(&plan->y, y);
    for (int64_t x = 0; x < dst->w; x++) {
        struct covering_taps columns = quern_covering_taps(&plan->x, x);
        for (int64_t c = 0; c < dst->channels; c++)
            quern_store_element(
                dst->dtype, to + x * dst->pixel_stride + c * dst->element_size,
                sum_of(dst->dtype, from + c * plan->channel_stride, &rows, &columns));
    }
}
