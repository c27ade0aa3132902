#include "resample/converter.h"

#include <string.h>

#include "base/dtype.h"
#include "simd/convolution/convolution.h"
#include "simd/copy/strided.h"

void quern_converter_reserve(struct converter *converter, const struct view *dst, bool pads,
                             struct arena *tables)
{
    converter->maps = arena_take(tables, dst->c, sizeof *converter->maps);
    converter->padding = pads ? arena_take(tables, dst->c, CHUNK_PIXELS * dst->element_size) : NULL;
}

static int64_t source_channel(const quern_preprocess_params *params, const struct view *resized,
                              int64_t channel)
{
    if (resized->c == 1)
        return 0;
    return params->swap_red_blue && resized->c >= RGB && channel < RGB ? RGB - 1 - channel
                                                                       : channel;
}

static quern_channel settled_channel(const quern_preprocess_params *params, int64_t c)
{
    quern_channel channel = channel_of(params, c);
    channel.std = channel.std == 0 ? 1 : channel.std;
    return channel;
}

/* To `count` channels of the destination from `first` on, all but its formula. */
static void describe_map(struct channel_map *map, const quern_preprocess_params *params,
                         const struct view *resized, const struct view *dst, int64_t first,
                         int64_t count)
{
    const bool planar = resized->channels == 1;
    struct normalizer *normalizer = &map->normalizer;
    map->source_plane = planar ? source_channel(params, resized, first) : 0;
    map->plane = dst->planes > 1 ? first : 0;
    map->planes = dst->planes > 1 ? count : 1;
    map->offset = (first - map->plane) * dst->element_size;
    map->bytes = count / map->planes * dst->element_size;
    const bool extracts = resized->channels > MAX_CHANNELS;
    map->source_offset =
        extracts ? source_channel(params, resized, first) * resized->element_size : 0;
    normalizer->dtype = resized->dtype == QUERN_U8 ? QUERN_U8 : QUERN_F32;
    normalizer->in_channels = extracts ? 1 : resized->channels;
    normalizer->out_channels = count;
    normalizer->scale = params->pixel_scale;
    for (int64_t i = 0; i < count; i++) {
        normalizer->pick[i] =
            planar || extracts ? 0 : (int32_t)source_channel(params, resized, first + i);
        normalizer->mean[i] = settled_channel(params, first + i).mean;
        normalizer->std[i] = settled_channel(params, first + i).std;
    }
}

/* One map does it all, if one plane of the source has every channel and a kernel can. */
static void fill_maps(struct converter *converter, const quern_preprocess_params *params,
                      const struct view *resized, const struct view *dst)
{
    struct channel_map *maps = converter->maps;
    converter->map_count = 1;
    if (resized->planes == 1 && dst->c != 2 && dst->c <= MAX_CHANNELS) {
        describe_map(maps, params, resized, dst, 0, dst->c);
        if (dst->planes == 1) {
            quern_prepare_normalizer(converter->kernels, &maps->normalizer);
            return;
        }
        if (quern_prepare_planar_normalizer(converter->kernels, &maps->normalizer))
            return;
    }
    converter->map_count = dst->c;
    for (int64_t c = 0; c < dst->c; c++) {
        describe_map(&maps[c], params, resized, dst, c, 1);
        quern_prepare_normalizer(converter->kernels, &maps[c].normalizer);
    }
}

static void fill_padding(struct converter *converter, const quern_preprocess_params *params,
                         const struct view *dst)
{
    for (int64_t c = 0; c < dst->c; c++) {
        const quern_channel channel = settled_channel(params, c);
        float real[ROW_SLACK / 4] = {channel.pad_value};
        if (!params->pad_is_real)
            real[0] =
                ((float)(channel.pad_value * params->pixel_scale) - channel.mean) / channel.std;
        if (dst->dtype != QUERN_F32)
            converter->kernels->cast_from_floats(&converter->cast, real, real, 1);
        uint8_t *to =
            converter->padding + (dst->planes > 1 ? c * CHUNK_PIXELS : c) * dst->element_size;
        quern_copy_pixels(to, pixel_bytes(dst), (const uint8_t *)real, 0, CHUNK_PIXELS,
                          dst->element_size);
    }
}

static bool only_moves(const struct converter *converter, const struct channel_map *map)
{
    const struct normalizer *how = &map->normalizer;
    const struct cast *cast = &converter->cast;
    bool same = converter->in_dtype == QUERN_U8 && cast->dtype == QUERN_U8 && cast->step == 1 &&
                !cast->to && how->scale == 1 && how->in_channels == converter->in_channels &&
                (how->in_order || how->out_channels == map->planes);
    for (int64_t i = 0; i < how->out_channels; i++)
        same &= how->mean[i] == 0 && how->std[i] == 1;
    return same;
}

void quern_converter_fill(struct converter *converter, const struct kernels *kernels,
                          const quern_preprocess_params *params, const struct view *resized,
                          const struct view *dst)
{
    converter->kernels = &kernels->pixels;
    converter->copies = &kernels->copy;
    converter->in_dtype = resized->dtype;
    converter->in_channels = resized->channels;
    converter->in_bytes = pixel_bytes(resized);
    converter->cast =
        (struct cast){dst->dtype, 0, dst->scale > 0 ? dst->scale : 1, dst->zero_point};
    fill_maps(converter, params, resized, dst);
    for (int64_t i = 0; i < converter->map_count; i++)
        converter->maps[i].only_moves = only_moves(converter, &converter->maps[i]);
    if (converter->padding)
        fill_padding(converter, params, dst);
}

/* Up to a chunk of pixels, which the kernel may be able to take only after a step or two. */
static void normalize(const struct converter *converter, const struct channel_map *map, uint8_t *to,
                      int64_t plane_stride, const uint8_t *from, int64_t pixels)
{
    _Alignas(CACHE_LINE) float extracted[CHUNK_PIXELS + ROW_SLACK / 4];
    _Alignas(CACHE_LINE) float floats[(CHUNK_BYTES + ROW_SLACK) / 4];
    const struct normalizer *normalizer = &map->normalizer;
    const int64_t size = dtype_bytes(converter->in_dtype);
    if (normalizer->in_channels != converter->in_channels) {
        quern_copy_pixels((uint8_t *)extracted, size, from + map->source_offset,
                          converter->in_bytes, pixels, size);
        from = (const uint8_t *)extracted;
    }
    if (normalizer->dtype != converter->in_dtype) {
        converter->kernels->cast_to_floats(converter->in_dtype, floats, from,
                                           pixels * normalizer->in_channels);
        from = (const uint8_t *)floats;
    }
    converter->kernels->normalize(normalizer, to, plane_stride, from, pixels);
}

static void normalize_and_cast(const struct converter *converter, const struct channel_map *map,
                               uint8_t *to, int64_t plane_stride, const uint8_t *from,
                               int64_t pixels)
{
    _Alignas(CACHE_LINE) float reals[(CHUNK_BYTES + ROW_SLACK) / 4];
    normalize(converter, map, (uint8_t *)reals, CHUNK_PIXELS * sizeof(float), from, pixels);
    for (int64_t plane = 0; plane < map->planes; plane++)
        converter->kernels->cast_from_floats(
            &converter->cast, to + plane * plane_stride, reals + plane * CHUNK_PIXELS,
            map->planes > 1 ? pixels : pixels * map->normalizer.out_channels);
}

static void move_bytes(const struct converter *converter, const struct channel_map *map,
                       uint8_t *to, int64_t plane_stride, const uint8_t *from, int64_t pixels)
{
    const struct normalizer *how = &map->normalizer;
    if (map->bytes == how->in_channels) {
        for (int64_t plane = 0; plane < map->planes; plane++)
            memcpy(to + plane * plane_stride, from, (size_t)(pixels * map->bytes));
        return;
    }
    /* Three planes take their channels in order, or in reverse. */
    const struct repeat planes = {map->planes, how->pick[1] - how->pick[0], plane_stride};
    const struct subsampling shape = {
        {.count = 1}, planes, pixels, 1, .loop = subsampling_loop(how->in_channels)};
    converter->copies->subsample(to, from + how->pick[0], &shape);
}

void quern_convert(const struct converter *converter, const struct channel_map *map, uint8_t *to,
                   int64_t plane_stride, const uint8_t *from, int64_t pixels)
{
    const struct normalizer *normalizer = &map->normalizer;
    const bool casts = converter->cast.dtype != QUERN_F32;
    if (map->only_moves) {
        move_bytes(converter, map, to, plane_stride, from, pixels);
        return;
    }
    if (!casts && normalizer->dtype == converter->in_dtype &&
        normalizer->in_channels == converter->in_channels) {
        converter->kernels->normalize(normalizer, to, plane_stride, from, pixels);
        return;
    }
    for (int64_t x = 0; x < pixels; x += CHUNK_PIXELS)
        (casts ? normalize_and_cast : normalize)(converter, map, to + x * map->bytes, plane_stride,
                                                 from + x * converter->in_bytes,
                                                 min64(pixels - x, CHUNK_PIXELS));
}
