#include "resample/source.h"

#include <string.h>

#include "simd/convolution/convolution.h"
#include "simd/copy/strided.h"

enum { CHUNK_BYTES = 4096 };

void quern_source_init(struct row_source *source, const struct pixel_kernels *kernels,
                       const struct view *stored, double border_value)
{
    *source = (struct row_source){kernels, *stored, *stored, .border_value = border_value};
}

void quern_source_pack(struct row_source *source)
{
    if (!source->composite)
        source->rows.pixel_stride = pixel_bytes(&source->rows);
    source->staged = true;
}

void quern_source_cast(struct row_source *source)
{
    struct view *rows = &source->rows;
    if (rows->dtype == QUERN_F32)
        return;
    source->staged = true;
    rows->pixel_stride = saturating_mul(rows->pixel_stride / rows->element_size, 4);
    rows->dtype = QUERN_F32;
    rows->element_size = 4;
}

bool quern_source_try_sparse(struct row_source *source)
{
    source->sparse = !source->composite && source->rows.dtype == source->stored.dtype &&
                     source->rows.pixel_stride == source->stored.pixel_stride;
    source->staged |= source->sparse;
    return source->sparse;
}

/* Alpha stays in each pixel, as a gap if it is not among the `channels`. */
static void add_alpha_step(struct row_source *source, int64_t channels, int64_t with_alpha)
{
    struct view *rows = &source->rows;
    const struct dtype_info *info = quern_dtype_info(source->stored.dtype);
    source->staged = true;
    source->alpha =
        (struct alpha){rows->dtype, with_alpha, info->is_float ? 1 : (float)info->high, {0}};
    source->composite = composite_for(source->kernels, &source->alpha);
    rows->planes = 1;
    rows->c = rows->channels = channels;
    rows->pixel_stride = with_alpha * rows->element_size;
}

void quern_source_composite(struct row_source *source, int64_t channels, const float *background)
{
    add_alpha_step(source, channels, channels + 1);
    memcpy(source->alpha.background, background, sizeof source->alpha.background);
}

void quern_source_premultiply(struct row_source *source)
{
    add_alpha_step(source, source->stored.c, source->stored.c);
}

/* ---- Staging ---- */

static void fill_border(const struct row_source *source, uint8_t *to, int64_t pixels)
{
    int64_t bytes = pixels * source->rows.pixel_stride;
    if (bytes)
        quern_store_element(source->rows.dtype, to, source->border_value);
    for (int64_t done = source->rows.element_size; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)min64(done, bytes - done));
}

/* Gives pixels of `channels` that lie end to end: where they are, or in `buffer`. With alpha they
 * may come from planes, and gray may have to be repeated. */
static const uint8_t *dense_pixels(const struct row_source *source, const uint8_t *from,
                                   int64_t pixels, int64_t channels, uint8_t *buffer)
{
    const struct view *stored = &source->stored;
    const int64_t size = stored->element_size;
    if (channels == stored->channels && (pixels == 1 || stored->pixel_stride == channels * size))
        return from;
    if (channels == stored->channels)
        quern_copy_pixels(buffer, channels * size, from, stored->pixel_stride, pixels,
                          channels * size);
    for (int64_t c = 0; channels != stored->channels && c < channels; c++) {
        int64_t channel = c + 1 == channels ? stored->c - 1 : min64(c, stored->c - 2);
        quern_copy_pixels(buffer + c * size, channels * size,
                          from + channel * (stored->planes > 1 ? stored->plane_stride : size),
                          stored->pixel_stride, pixels, size);
    }
    return buffer;
}

/* Packs, composites and casts. Alpha's step comes after the cast if it is to be done in floats. */
static void stage_in_steps(const struct row_source *source, const uint8_t *from, int64_t pixels,
                           uint8_t *to)
{
    const struct view *stored = &source->stored;
    const int64_t channels = source->rows.pixel_stride / source->rows.element_size;
    const int64_t chunk = max64(CHUNK_BYTES / (channels * stored->element_size), 1);
    const bool casts = source->rows.dtype != stored->dtype;
    for (int64_t x = 0; x < pixels; x += chunk) {
        _Alignas(CACHE_LINE) uint8_t buffer[CHUNK_BYTES + ROW_SLACK];
        const int64_t count = min64(pixels - x, chunk);
        const uint8_t *dense =
            dense_pixels(source, from + x * stored->pixel_stride, count, channels, buffer);
        uint8_t *out = to + x * source->rows.pixel_stride;
        if (source->composite && source->alpha.dtype == stored->dtype) {
            source->composite(&source->alpha, casts ? buffer : out, dense, count);
            dense = buffer;
        }
        if (casts)
            source->kernels->cast_to_floats(stored->dtype, (float *)out, dense, count * channels);
        if (source->composite && source->alpha.dtype != stored->dtype)
            source->composite(&source->alpha, out, out, count);
    }
}

static void stage_inside(const struct row_source *source, const uint8_t *from, int64_t pixels,
                         uint8_t *to)
{
    const struct view *stored = &source->stored;
    const struct view *rows = &source->rows;
    const int64_t pitch = stored->pixel_stride / stored->element_size;
    if (!source->composite && rows->dtype == stored->dtype)
        quern_copy_pixels(to, rows->pixel_stride, from, stored->pixel_stride, pixels,
                          pixel_bytes(stored));
    else if (!source->composite && rows->pixel_stride / 4 == pitch)
        source->kernels->cast_to_floats(stored->dtype, (float *)to, from,
                                        (pixels - 1) * pitch + stored->channels);
    else
        stage_in_steps(source, from, pixels, to);
}

/* Moves at least a run for each, while that stays within the row. Returns how many runs. */
ALWAYS_INLINE int64_t move_runs(const struct row_source *source, int64_t move, const uint8_t *row,
                                const int32_t *starts, int64_t count, uint8_t *to)
{
    const int64_t stride = source->stored.pixel_stride;
    const int64_t run_bytes = source->run_pixels * stride;
    while (count && (source->stored.w - 1 - starts[count - 1]) * stride < move)
        count--;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * run_bytes, row + starts[i] * stride, (size_t)move);
    return count;
}

static int64_t stage_whole_runs(const struct row_source *source, const uint8_t *row,
                                const int32_t *starts, int64_t count, uint8_t *to)
{
    const int64_t bytes = source->run_pixels * source->stored.pixel_stride;
    return bytes <= 16   ? move_runs(source, 16, row, starts, count, to)
           : bytes <= 32 ? move_runs(source, 32, row, starts, count, to)
           : bytes <= 64 ? move_runs(source, 64, row, starts, count, to)
                         : move_runs(source, bytes, row, starts, count, to);
}

/* What a run has beyond the image is in no window, and is left as it is. */
static void stage_sparse(const struct row_source *source, const uint8_t *row, int64_t x,
                         int64_t end, uint8_t *to)
{
    const int64_t stride = source->stored.pixel_stride;
    const int64_t run = source->run_pixels;
    while (x < end) {
        const int32_t *starts = source->run_starts + x / run;
        int64_t done =
            x % run ? 0 : run * stage_whole_runs(source, row, starts, (end - x) / run, to);
        if (!done) {
            const int64_t first = *starts + x % run;
            done = min64(run - x % run, end - x);
            if (first < source->stored.w)
                stage_inside(source, row + first * stride, min64(done, source->stored.w - first),
                             to);
        }
        x += done;
        to += done * stride;
    }
}

void quern_source_stage(const struct row_source *source, const uint8_t *image,
                        struct segment segment, uint8_t *to)
{
    if (source->sparse) {
        const struct segment row = {segment.plane, .y = segment.y};
        stage_sparse(source, stored_pixels(source, image, row), segment.x,
                     segment.x + segment.pixels, to);
        return;
    }
    const int64_t stride = source->rows.pixel_stride;
    const bool outside = segment.y < 0 || segment.y >= source->rows.h;
    const int64_t before = outside ? segment.pixels : clamp64(-segment.x, 0, segment.pixels);
    const int64_t inside = clamp64(source->rows.w - segment.x - before, 0, segment.pixels - before);
    segment.x += before;
    fill_border(source, to, before);
    if (inside)
        stage_inside(source, stored_pixels(source, image, segment), inside, to + before * stride);
    fill_border(source, to + (before + inside) * stride, segment.pixels - before - inside);
}
