#include "resample/sink.h"

#include <string.h>

#include "simd/copy/strided.h"

enum { LEAST_STREAMED_BYTES = 8 << 10 }; /* to pay for the wait at the end of a stream */

/* `offset` is that of the `bytes` within each pixel. */
static void scatter(const struct sink *sink, struct segment segment, int64_t offset,
                    const uint8_t *from, int64_t bytes)
{
    for (int64_t i = 0; i <= sink->repeats; i++)
        quern_scatter(sink->addressing, sink->frame + i * sink->addressing->frame_stride + offset,
                      segment, from, bytes);
}

static void write_mapped(const struct sink *sink, const struct channel_map *map,
                         struct segment segment, const uint8_t *pixels)
{
    const struct addressing *addressing = sink->addressing;
    segment.plane = map->plane;
    if (addressing->dense_bytes == map->bytes && !sink->repeats) {
        quern_convert(sink->converter, map, sink->frame + offset_of(addressing, segment),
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

void quern_sink_write(const struct sink *sink, const struct view *resized, struct segment segment,
                      const uint8_t *pixels)
{
    const struct converter *converter = sink->converter;
    segment.y += sink->top;
    segment.x += sink->left;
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

void quern_sink_pad(const struct sink *sink, struct rectangle area,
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
