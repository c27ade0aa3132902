#include "resample/converter.h"

#include "base/dtype.h"
#include "simd/convolution/convolution.h"
#include "simd/copy/strided.h"

void quern_converter_reserve(struct converter *converter, const struct view *dst, bool pads, struct arena *tables)
{
    converter->maps = arena_take(tables, dst->c, sizeof *converter->maps);
    converter->padding = pads ? arena_take(tables, dst->c, CHUNK_PIXELS * dst->element_size) : NULL;
}

static int64_t source_channel(const quern_preprocess_params *params, const struct view *resized, int64_t channel)
{
    if (resized->c == 1)
        return 0;
    return params->swap_red_blue && channel < RGB ? RGB - 1 - channel : channel;
}

/* To `count` channels of the destination from `first` on, all but its formula. */
static void describe_map(struct channel_map *map, const quern_preprocess_params *params,
                         const struct view *resized, const struct view *dst, int64_t first, int64_t count)
{
    const bool planar = resized->channels == 1;
    struct normalizer *normalizer = &map->normalizer;
    map->source_plane = planar ? source_channel(params, resized, first) : 0;
    map->plane = dst->planes > 1 ? first : 0;
    map->planes = dst->planes > 1 ? count : 1;
    map->offset = (first - map->plane) * dst->element_size;
    map->bytes = count / map->planes * dst->element_size;
    normalizer->dtype = resized->dtype;
    normalizer->in_channels = resized->channels;
    normalizer->out_channels = count;
    normalizer->scale = params->pixel_scale;
    for (int64_t i = 0; i < count; i++) {
        normalizer->pick[i] = planar ? 0 : (int32_t)source_channel(params, resized, first + i);
        normalizer->mean[i] = params->mean[first + i];
        normalizer->std[i] = params->std[first + i];
    }
}

/* One map does it all, if one plane of the source has every channel and a kernel can. */
static void fill_maps(struct converter *converter, const quern_preprocess_params *params,
                      const struct view *resized, const struct view *dst)
{
    struct channel_map *maps = converter->maps;
    converter->map_count = 1;
    if (resized->planes == 1) {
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

static void fill_padding(struct converter *converter, const quern_preprocess_params *params, const struct view *dst)
{
    for (int64_t c = 0; c < dst->c; c++) {
        float real[ROW_SLACK / 4] = {(float)(params->pad_value[c] * params->pixel_scale)};
        real[0] = (real[0] - params->mean[c]) / params->std[c];
        if (dst->dtype != QUERN_F32)
            converter->kernels->cast_from_floats(&converter->cast, real, real, 1);
        uint8_t *to = converter->padding + (dst->planes > 1 ? c * CHUNK_PIXELS : c) * dst->element_size;
        quern_copy_pixels(to, pixel_bytes(dst), (const uint8_t *)real, 0, CHUNK_PIXELS, dst->element_size);
    }
}

void quern_converter_fill(struct converter *converter, const struct pixel_kernels *kernels,
                          const quern_preprocess_params *params, const struct view *resized, const struct view *dst)
{
    converter->kernels = kernels;
    converter->in_bytes = pixel_bytes(resized);
    converter->cast = (struct cast){dst->dtype, 0, dst->scale > 0 ? dst->scale : 1, dst->zero_point};
    fill_maps(converter, params, resized, dst);
    if (converter->padding)
        fill_padding(converter, params, dst);
}

void quern_convert(const struct converter *converter, const struct channel_map *map, uint8_t *to,
                   int64_t plane_stride, const uint8_t *from, int64_t pixels)
{
    const struct pixel_kernels *kernels = converter->kernels;
    if (converter->cast.dtype == QUERN_F32) {
        kernels->normalize(&map->normalizer, to, plane_stride, from, pixels);
        return;
    }
    const int64_t channels = map->normalizer.out_channels / map->planes;
    for (int64_t x = 0; x < pixels; x += CHUNK_PIXELS) {
        _Alignas(CACHE_LINE) float reals[(CHUNK_BYTES + ROW_SLACK) / 4];
        const int64_t count = min64(pixels - x, CHUNK_PIXELS);
        kernels->normalize(&map->normalizer, (uint8_t *)reals, CHUNK_PIXELS * sizeof(float), from + x * converter->in_bytes, count);
        for (int64_t plane = 0; plane < map->planes; plane++)
            kernels->cast_from_floats(&converter->cast, to + plane * plane_stride + x * map->bytes,
                                      reals + plane * CHUNK_PIXELS, count * channels);
    }
}
