#include "resample/source.h"

#include <string.h>

#include "base/dtype.h"
#include "simd/copy/strided.h"

enum { CHUNK_BYTES = 4096 };

void quern_source_init(struct row_source *source, const struct pixel_kernels *kernels,
                       const struct view *stored, double border_value)
{
    *source = (struct row_source){kernels, *stored, *stored, false, border_value};
}

void quern_source_pack(struct row_source *source)
{
    source->staged = true;
    source->rows.pixel_stride = pixel_bytes(&source->rows);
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

static void fill_border(const struct row_source *source, uint8_t *to, int64_t pixels)
{
    int64_t bytes = pixels * source->rows.pixel_stride;
    if (bytes)
        quern_store_element(source->rows.dtype, to, source->border_value);
    for (int64_t done = source->rows.element_size; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)min64(done, bytes - done));
}

/* Small pixels are packed first, many at a time, and the others cast where they lie. */
static void cast_and_pack(const struct row_source *source, const uint8_t *from, int64_t pixels, float *to)
{
    const struct view *stored = &source->stored;
    const int64_t bytes = pixel_bytes(stored);
    const int64_t chunk = max64(CHUNK_BYTES / bytes, 1);
    for (int64_t x = 0; x < pixels; x += chunk) {
        _Alignas(CACHE_LINE) uint8_t packed[CHUNK_BYTES];
        const int64_t count = min64(pixels - x, chunk);
        const uint8_t *start = from + x * stored->pixel_stride;
        if (count > 1)
            quern_copy_pixels(packed, bytes, start, stored->pixel_stride, count, bytes);
        source->kernels->cast_to_floats(stored->dtype, to + x * stored->channels, count > 1 ? packed : start, count * stored->channels);
    }
}

static void stage_inside(const struct row_source *source, const uint8_t *from, int64_t pixels, uint8_t *to)
{
    const struct view *stored = &source->stored;
    const struct view *rows = &source->rows;
    const int64_t pitch = stored->pixel_stride / stored->element_size;
    if (rows->dtype == stored->dtype)
        quern_copy_pixels(to, rows->pixel_stride, from, stored->pixel_stride, pixels, pixel_bytes(stored));
    else if (rows->pixel_stride / 4 == pitch)
        source->kernels->cast_to_floats(stored->dtype, (float *)to, from, (pixels - 1) * pitch + stored->channels);
    else
        cast_and_pack(source, from, pixels, (float *)to);
}

void quern_source_stage(const struct row_source *source, const uint8_t *image, struct segment segment, uint8_t *to)
{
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
