#include "resample/sink.h"

#include <string.h>

#include "simd/convolution/convolution.h"
#include "simd/copy/strided.h"

enum {
    LEAST_STREAMED_BYTES = 8 << 10, /* to pay for the wait at the end of a stream */
    MOST_HELD_SIDE = 64,            /* of a patch's width, and of a block's height */
    MOVE = 48                       /* held rows are copied in steps of 16 RGB pixels */
};

/* Puts `bytes` at `offset` in each of the segment's pixels. They lie end to end in `from`. */
static void scatter(const struct sink *sink, struct segment segment, int64_t offset,
                    const uint8_t *from, int64_t bytes)
{
    const struct addressing *addressing = sink->addressing;
    uint8_t *to = sink->frame + offset_of(addressing, segment) + offset;
    for (int64_t i = 0; i <= sink->repeats; i++)
        quern_copy_pixels(to + i * addressing->frame_stride, addressing->pixel_stride, from, bytes,
                          segment.pixels, bytes);
}

/* ---- A segment of a frame, or of a patch ---- */

ALWAYS_INLINE void write_mapped(const struct sink *sink, const struct channel_map *map,
                                struct segment segment, const uint8_t *pixels)
{
    const struct addressing *addressing = sink->addressing;
    segment.plane = map->plane;
    if (addressing->dense_bytes == map->bytes) {
        uint8_t *to = sink->frame + offset_of(addressing, segment);
        for (int64_t i = 0; i <= sink->repeats; i++)
            quern_convert(sink->converter, map, to + i * addressing->frame_stride,
                          addressing->plane_stride, pixels, segment.pixels);
        return;
    }
    const int64_t plane_bytes = CHUNK_PIXELS * map->bytes;
    for (int64_t x = 0; x < segment.pixels; x += CHUNK_PIXELS) {
        _Alignas(CACHE_LINE) float buffer[CHUNK_BYTES / 4];
        struct segment chunk = {map->plane, segment.y, segment.x + x,
                                min64(segment.pixels - x, CHUNK_PIXELS)};
        quern_convert(sink->converter, map, (uint8_t *)buffer, plane_bytes,
                      pixels + x * sink->converter->in_bytes, chunk.pixels);
        for (int64_t i = 0; i < map->planes; i++, chunk.plane++)
            scatter(sink, chunk, map->offset, (uint8_t *)buffer + i * plane_bytes, map->bytes);
    }
}

/* Planes that were resized together, for the sake of their alpha, are parted again. */
static void write_planes(const struct sink *sink, struct segment segment, const uint8_t *pixels)
{
    const int64_t size = sink->dst->element_size;
    for (segment.plane = 0; segment.plane < sink->dst->planes; segment.plane++)
        quern_copy_pixels(sink->frame + offset_of(sink->addressing, segment), size,
                          pixels + segment.plane * size, sink->dst->planes * size, segment.pixels,
                          size);
}

ALWAYS_INLINE void write_segment(const struct sink *sink, const struct view *resized,
                                 struct segment segment, const uint8_t *pixels)
{
    const struct converter *converter = sink->converter;

    if (!converter && resized->planes != sink->dst->planes) {
        write_planes(sink, segment, pixels);
    } else if (!converter) {
        scatter(sink, segment, 0, pixels, pixel_bytes(resized));
    } else if (resized->planes > 1) {
        /* A swap is its own inverse, so this finds the map that reads the plane. */
        write_mapped(sink, &converter->maps[converter->maps[segment.plane].source_plane], segment,
                     pixels);
    } else {
        for (int64_t i = 0; i < converter->map_count; i++)
            write_mapped(sink, &converter->maps[i], segment, pixels);
    }
}

/* ---- Patches ---- */

static bool holds_rows(const struct addressing *addressing)
{
    return addressing->patch_w && addressing->patch_w <= MOST_HELD_SIDE &&
           addressing->patch_h * addressing->merge <= MOST_HELD_SIDE;
}

static int64_t held_patch_bytes(const struct addressing *addressing, const struct view *resized)
{
    return saturating_add(
        saturating_mul(addressing->patch_h * addressing->patch_w, pixel_bytes(resized)), MOVE);
}

int64_t quern_sink_held_bytes(const struct addressing *addressing, const struct view *resized,
                              int64_t w)
{
    if (!holds_rows(addressing))
        return 0;
    return saturating_add(saturating_mul(w / addressing->patch_w * addressing->merge,
                                         held_patch_bytes(addressing, resized)),
                          ROW_SLACK);
}

/* A whole row of a patch may spill into the next, which comes later. A part of one may not, since
 * another strip of the driver's has the rest. */
static void hold_row(const struct sink *sink, const struct view *resized, struct segment segment,
                     const uint8_t *from)
{
    const struct addressing *addressing = sink->addressing;
    const int64_t row_bytes = addressing->patch_w * pixel_bytes(resized);
    const int64_t patch_bytes = held_patch_bytes(addressing, resized);
    const int64_t step = addressing->merge * patch_bytes;
    const uint8_t *end = from + segment.pixels * pixel_bytes(resized);
    uint8_t *to = sink->held + segment.x / addressing->patch_w * step +
                  segment.y / addressing->patch_h % addressing->merge * patch_bytes +
                  segment.y % addressing->patch_h * row_bytes;
    const int64_t skipped = segment.x % addressing->patch_w * pixel_bytes(resized);
    if (skipped) {
        const int64_t bytes = min64(row_bytes - skipped, end - from);
        memcpy(to + skipped, from, (size_t)bytes);
        from += bytes;
        to += step;
    }
    for (; end - from >= row_bytes; from += row_bytes, to += step) {
        for (int64_t at = 0; at < row_bytes; at += MOVE)
            memcpy(to + at, from + at, MOVE);
    }
    if (from < end)
        memcpy(to, from, (size_t)(end - from));
}

struct patch_writer {
    const struct sink *sink;
    const struct view *resized;
    struct segment segment;
    const uint8_t *pixels; /* the segment's; NULL if its rows are held */
};

static void write_patch(const void *argument, const struct patch *patch)
{
    const struct patch_writer *writer = argument;
    const struct addressing *addressing = writer->sink->addressing;
    const struct rectangle part = patch->part;
    const int64_t bytes = pixel_bytes(writer->resized);
    const int64_t rows_at_once = part.w == addressing->patch_w ? part.h : 1;
    struct sink sink = *writer->sink;
    sink.frame += patch->offset;
    for (int64_t y = part.top; y < part.top + part.h; y += rows_at_once) {
        const uint8_t *from =
            writer->pixels
                ? writer->pixels + (patch->left + part.left - writer->segment.x) * bytes
                : sink.held + patch->in_block_row * held_patch_bytes(addressing, writer->resized) +
                      (y * addressing->patch_w + part.left) * bytes;
        write_segment(&sink, writer->resized,
                      (struct segment){writer->segment.plane, y, part.left, rows_at_once * part.w},
                      from);
    }
}

void quern_sink_write(const struct sink *sink, const struct view *resized, struct segment segment,
                      const uint8_t *pixels)
{
    const struct addressing *addressing = sink->addressing;
    const bool last = segment.y + 1 == sink->end;
    segment.y += sink->top;
    segment.x += sink->left;
    if (!addressing->patch_w) {
        write_segment(sink, resized, segment, pixels);
        return;
    }
    struct rectangle area = {segment.y, segment.x, 1, segment.pixels};
    if (holds_rows(addressing)) {
        const int64_t block_h = addressing->patch_h * addressing->merge;
        hold_row(sink, resized, segment, pixels);
        if (!last && (segment.y + 1) % block_h)
            return;
        area.top = max64(segment.y - segment.y % block_h, sink->top + sink->begin);
        area.h = segment.y + 1 - area.top;
        pixels = NULL;
    }
    quern_visit_patches(addressing, area, write_patch,
                        &(struct patch_writer){sink, resized, segment, pixels});
}

/* ---- Padding ---- */

/* Repeats a copy of whole cache lines and whole pixels. */
static void stream_padding(const struct copy_kernels *kernels, uint8_t *to, int64_t bytes,
                           const uint8_t *padding, int64_t pixel_bytes)
{
    const int64_t head = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    const int64_t round = (CHUNK_PIXELS - CACHE_LINE) * pixel_bytes;
    const int64_t tail = (bytes - head) % round;
    const struct shift each = {.from = head % pixel_bytes};
    memcpy(to, padding, (size_t)head);
    kernels->copy_shifted(
        to + head, padding,
        &(struct shifts){
            {(bytes - head) / round, 0, round}, &each, 1, round, .loop = SHIFTS_STREAMED});
    memcpy(to + bytes - tail, padding + each.from, (size_t)tail);
}

static void pad_segment(const struct sink *sink, struct segment segment,
                        const struct copy_kernels *streaming)
{
    const struct converter *converter = sink->converter;
    const int64_t bytes = pixel_bytes(sink->dst);
    const uint8_t *padding = converter->padding + segment.plane * CHUNK_PIXELS * bytes;
    if (streaming && !sink->repeats &&
        segment.pixels * sink->addressing->dense_bytes >= LEAST_STREAMED_BYTES) {
        stream_padding(streaming, sink->frame + offset_of(sink->addressing, segment),
                       segment.pixels * bytes, padding, bytes);
        return;
    }
    for (int64_t end = segment.x + segment.pixels; segment.x < end; segment.x += segment.pixels) {
        segment.pixels = min64(end - segment.x, CHUNK_PIXELS);
        scatter(sink, segment, 0, padding, bytes);
    }
}

static void pad_area(const struct sink *sink, struct rectangle area,
                     const struct copy_kernels *streaming)
{
    const struct addressing *addressing = sink->addressing;
    const int64_t rows_at_once =
        area.w * addressing->dense_bytes == addressing->row_stride ? area.h : 1;
    for (int64_t plane = 0; plane < sink->dst->planes && area.w; plane++) {
        for (int64_t y = area.top; y < area.top + area.h; y += rows_at_once)
            pad_segment(sink, (struct segment){plane, y, area.left, rows_at_once * area.w},
                        streaming);
    }
}

static void pad_patch(const void *argument, const struct patch *patch)
{
    struct sink sink = *(const struct sink *)argument;
    sink.frame += patch->offset;
    pad_area(&sink, patch->part, NULL);
}

void quern_sink_pad(const struct sink *sink, struct rectangle area,
                    const struct copy_kernels *streaming)
{
    if (!sink->addressing->patch_w)
        pad_area(sink, area, streaming);
    else if (area.h && area.w)
        quern_visit_patches(sink->addressing, area, pad_patch, sink);
}
