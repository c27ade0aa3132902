/* Transposes a band of rows for convolution, and back. A tile is one lane wide, and as many rows
 * tall as a vector has elements: each lane transposes a square of its own. */
#include "simd/lanes/install.h"

/* Zipping rows half a square apart, log2(side) times, transposes the square. */
ALWAYS_INLINE void transpose_lanes(vec *v, int item)
{
    const int side = LANE_BYTES / item;
    const int rounds = item == 1 ? 4 : 2;
    UNROLLED
    for (int round = 0; round < rounds; round++) {
        vec zipped[LANE_BYTES];
        UNROLLED
        for (int i = 0; i < side; i++)
            zipped[i] = vec_zip(v[i / 2], v[i / 2 + side / 2], item, i % 2);
        UNROLLED
        for (int i = 0; i < side; i++)
            v[i] = zipped[i];
    }
}

ALWAYS_INLINE void tile_to_columns(int item, const uint8_t *const *rows, int64_t x, uint8_t *to,
                                   int64_t column_bytes)
{
    const int side = LANE_BYTES / item;
    vec v[LANE_BYTES];
    UNROLLED
    for (int i = 0; i < side; i++) {
        const uint8_t *lanes[VEC_LANES];
        UNROLLED
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = rows[lane * side + i] + x;
        v[i] = vec_load_lanes(lanes);
    }
    transpose_lanes(v, item);
    UNROLLED
    for (int i = 0; i < side; i++)
        vec_store(to + i * column_bytes, v[i]);
}

/* As many rows as a vector has elements. */
ALWAYS_INLINE void rows_to_columns(int item, const uint8_t *const *rows, int64_t bytes, uint8_t *to,
                                   int64_t column_bytes)
{
    for (int64_t next = 0; next < bytes; next += LANE_BYTES) {
        int64_t x = min64(next, bytes - LANE_BYTES);
        tile_to_columns(item, rows, x, to + x / item * column_bytes, column_bytes);
    }
}

ALWAYS_INLINE void band_to_columns(int item, const struct band *band, const uint8_t *const *rows,
                                   int64_t offset)
{
    const int height = VEC_BYTES / item;
    int64_t bytes = band->elements * item;
    uint8_t padded[VEC_BYTES][LANE_BYTES];
    for (int64_t y = 0; y < band->rows; y += height) {
        const uint8_t *starts[VEC_BYTES];
        for (int i = 0; i < height; i++) {
            starts[i] = rows[min64(y + i, band->rows - 1)] + offset;
            if (bytes < LANE_BYTES) {
                memset(padded[i], 0, LANE_BYTES);
                copy_few_bytes(padded[i], starts[i], bytes);
                starts[i] = padded[i];
            }
        }
        rows_to_columns(item, starts, max64(bytes, LANE_BYTES), band->columns + y * item,
                        item == 1 ? VEC_BYTES : band->column_bytes);
    }
}

static void to_columns(const struct band *band, const uint8_t *const *rows, int64_t offset)
{
    if (band->item == 1)
        band_to_columns(1, band, rows, offset);
    else
        band_to_columns(4, band, rows, offset);
}

ALWAYS_INLINE void tile_to_rows(int item, const uint8_t *from, int64_t column_bytes, uint8_t *to,
                                int64_t row_stride)
{
    const int side = LANE_BYTES / item;
    vec v[LANE_BYTES];
    UNROLLED
    for (int i = 0; i < side; i++)
        v[i] = vec_load(from + i * column_bytes);
    transpose_lanes(v, item);
    UNROLLED
    for (int i = 0; i < side; i++, to += row_stride) {
        uint8_t *lanes[VEC_LANES];
        UNROLLED
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = to + (int64_t)lane * side * row_stride;
        vec_store_lanes(lanes, v[i]);
    }
}

ALWAYS_INLINE void band_to_rows(int item, const struct band band, uint8_t *dst, int64_t dst_stride)
{
    const int64_t column_bytes = item == 1 ? VEC_BYTES : band.column_bytes;
    for (int64_t y = 0; y < band.rows; y += VEC_BYTES / item) {
        for (int64_t e = 0; e < band.elements; e += LANE_BYTES / item)
            tile_to_rows(item, band.columns + e * column_bytes + y * item, column_bytes,
                         dst + y * dst_stride + e * item, dst_stride);
    }
}

static void to_rows(const struct band *band, uint8_t *dst, int64_t dst_stride)
{
    if (band->item == 1)
        band_to_rows(1, *band, dst, dst_stride);
    else
        band_to_rows(4, *band, dst, dst_stride);
}

void TIERED(quern_install_bands)(struct kernels *kernels)
{
    kernels->convolution.to_columns = to_columns;
    kernels->convolution.to_rows = to_rows;
}
