/* Transposes a band of rows for convolution, and back. A tile is one lane wide. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/transpose.h"

/* The rows that a lane of a column holds, and so the vectors of a tile. */
enum { FLOAT_SIDE = LANE_BYTES / 4, PAIR_SIDE = LANE_BYTES / 2, PAIR_ROWS = VEC_BYTES / 2 };

/* ---- Floats, and Q6 ---- */

ALWAYS_INLINE void tile_to_columns(int size, const uint8_t *const *rows, int64_t x, uint8_t *to,
                                   int64_t column_bytes)
{
    const int side = LANE_BYTES / size;
    vec v[PAIR_SIDE];
    UNROLLED
    for (int i = 0; i < side; i++)
        v[i] = load_from_rows(rows + i, side, x);
    transpose_lanes(v, side, size, size == 4 ? 2 : 3);
    UNROLLED
    for (int i = 0; i < side; i++)
        vec_store(to + i * column_bytes, v[i]);
}

ALWAYS_INLINE void elements_to_columns(int size, const struct band band, const uint8_t *const *rows,
                                       int64_t offset)
{
    const int count = VEC_BYTES / size;
    const int64_t bytes = band.elements * size;
    assert(bytes > 0 && band.column_bytes >= round_up(size * band.rows, VEC_BYTES));
    uint8_t padded[PAIR_ROWS][LANE_BYTES];
    for (int64_t y = 0; y < band.rows; y += count) {
        const uint8_t *starts[PAIR_ROWS];
        find_rows(&band, rows, y, count, offset, starts);
        for (int i = 0; bytes < LANE_BYTES && i < count; i++) {
            memset(padded[i], 0, LANE_BYTES);
            copy_few_bytes(padded[i], starts[i], bytes);
            starts[i] = padded[i];
        }
        const int64_t last = max64(bytes - LANE_BYTES, 0);
        uint8_t *const first = band.columns + y * size;
        uint8_t *to = first;
        for (int64_t x = 0; x < last; x += LANE_BYTES, to += LANE_BYTES / size * band.column_bytes)
            tile_to_columns(size, starts, x, to, band.column_bytes);
        tile_to_columns(size, starts, last, first + last / size * band.column_bytes,
                        band.column_bytes);
    }
}

static void floats_to_columns(const struct band *band, const uint8_t *const *rows, int64_t offset)
{
    elements_to_columns(4, *band, rows, offset);
}

static void q6_to_columns(const struct band *band, const uint8_t *const *rows, int64_t offset)
{
    elements_to_columns(2, *band, rows, offset);
}

static void floats_to_rows(const struct band *shared, uint8_t *dst, int64_t dst_stride)
{
    const struct band band = *shared;
    assert(band.column_bytes >= round_up(4 * band.rows, VEC_BYTES));
    assert(dst_stride >= round_up(4 * band.elements, LANE_BYTES));
    for (int64_t y = 0; y < band.rows; y += VEC_FLOATS) {
        for (int64_t e = 0; e < band.elements; e += FLOAT_SIDE) {
            vec v[FLOAT_SIDE];
            UNROLLED
            for (int i = 0; i < FLOAT_SIDE; i++)
                v[i] = vec_load(band.columns + (e + i) * band.column_bytes + y * 4);
            transpose_lanes(v, FLOAT_SIDE, 4, 2);
            store_to_rows(v, FLOAT_SIDE, dst + y * dst_stride + e * 4, dst_stride);
        }
    }
}

/* ---- Bytes, in pairs ---- */

/* A step makes `columns` out of twice as many bytes, and reads `reach` bytes to do so. */
struct pair_steps {
    int64_t pitch, columns, reach, column_bytes;
    vec control;
};

ALWAYS_INLINE void pair_tile(enum pairing pairing, const struct pair_steps *steps,
                             const uint8_t *const *rows, int64_t x, uint8_t *to)
{
    vec v[PAIR_SIDE];
    UNROLLED
    for (int i = 0; i < PAIR_SIDE; i++) {
        v[i] = load_from_rows(rows + i, PAIR_SIDE, x);
        if (pairing == ZIP_TWO_LOADS)
            v[i] = vec_zip(v[i], load_from_rows(rows + i, PAIR_SIDE, x + steps->pitch), 1, false);
        else if (pairing != AS_THEY_LIE)
            v[i] = vec_shuffle(v[i], steps->control);
    }
    transpose_lanes(v, PAIR_SIDE, 2, 3);
    const int kept = pairing == SHUFFLE_SIX ? 6 : PAIR_SIDE;
    UNROLLED
    for (int i = 0; i < kept; i++)
        vec_store(to + i * steps->column_bytes, v[i]);
}

/* Takes the steps that start before byte `end`, and returns where the next would. */
ALWAYS_INLINE int64_t pair_rows(enum pairing pairing, const struct pair_steps *steps,
                                const uint8_t *const *rows, int64_t end, uint8_t *to)
{
    int64_t x = 0;
    for (; x < end; x += 2 * steps->columns, to += steps->columns * steps->column_bytes) {
        for (int64_t c = 0; c < (pairing == ZIP_TWO_LOADS ? steps->pitch : 1); c += PAIR_SIDE)
            pair_tile(pairing, steps, rows, x + c, to + c * steps->column_bytes);
    }
    return x;
}

static int64_t pair_any_rows(enum pairing pairing, struct pair_steps steps,
                             const uint8_t *const *rows, int64_t end, uint8_t *to)
{
    switch (pairing) {
    case AS_THEY_LIE: return pair_rows(AS_THEY_LIE, &steps, rows, end, to);
    case SHUFFLE_SIX: return pair_rows(SHUFFLE_SIX, &steps, rows, end, to);
    case SHUFFLE: return pair_rows(SHUFFLE, &steps, rows, end, to);
    default: return pair_rows(ZIP_TWO_LOADS, &steps, rows, end, to);
    }
}

static struct pair_steps pair_steps_for(const struct band *band)
{
    static const uint8_t controls[PAIR_SIDE + 1][LANE_BYTES] = {
        [2] = {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
        [3] = {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11},
        [4] = {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15},
        [5] = {0, 5, 1, 6, 2, 7, 3, 8, 4, 9},
        [6] = {0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11},
        [7] = {0, 7, 1, 8, 2, 9, 3, 10, 4, 11, 5, 12, 6, 13},
        [8] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15}};
    const int64_t pitch = band->pitch;
    if (pitch > PAIR_SIDE)
        return (struct pair_steps){pitch, pitch, 2 * pitch + LANE_BYTES, band->column_bytes, {0}};
    const uint8_t *control = controls[pitch];
    return (struct pair_steps){pitch, PAIR_SIDE / pitch * pitch, LANE_BYTES, band->column_bytes,
                               load_from_rows(&control, 0, 0)};
}

/* For the bytes from x on, where a step would read beyond the tensor. */
static void pair_one_by_one(const struct band *band, const uint8_t *const *rows, int64_t x,
                            uint8_t *to)
{
    for (int64_t pixel = x / band->pitch; x < band->elements; pixel++) {
        uint8_t *column = to + pixel / 2 * band->pitch * band->column_bytes + pixel % 2;
        for (int64_t end = min64(x + band->pitch, band->elements); x < end; x++) {
            for (ptrdiff_t i = 0; i < PAIR_ROWS; i++)
                column[2 * i] = rows[i][x];
            column += band->column_bytes;
        }
    }
}

static void bytes_to_columns(const struct band *shared, const uint8_t *const *rows, int64_t offset)
{
    const struct band band = *shared;
    assert(band.pairing == pairing_for(band.pitch) && band.column_bytes % VEC_BYTES == 0);
    assert(band.rows > 0 && 2 * band.rows <= band.column_bytes && band.readable >= band.elements);
    const struct pair_steps steps = pair_steps_for(&band);
    const int64_t end = min64(band.elements, band.readable - steps.reach + 1);
    for (int64_t y = 0; y < band.column_bytes / 2; y += PAIR_ROWS) {
        const uint8_t *starts[PAIR_ROWS];
        find_rows(&band, rows, y, PAIR_ROWS, offset, starts);
        uint8_t *to = band.columns + 2 * y;
        int64_t x = pair_any_rows(band.pairing, steps, starts, end, to);
        if (x < band.elements)
            pair_one_by_one(&band, starts, x, to);
    }
}

ALWAYS_INLINE void levels_to_rows(const struct band band, int64_t column_bytes, uint8_t *dst,
                                  int64_t dst_stride)
{
    for (int64_t y = 0; y < band.rows; y += PAIR_ROWS) {
        const uint8_t *from = band.columns + 2 * y;
        for (int64_t e = 0; e < band.elements; e += LANE_BYTES) {
            vec v[PAIR_SIDE];
            UNROLLED
            for (int i = 0; i < PAIR_SIDE; i++, from += 2 * column_bytes)
                v[i] = vec_pack_u8((vec_i16)vec_load(from), (vec_i16)vec_load(from + column_bytes));
            transpose_lanes(v, PAIR_SIDE, 1, 4);
            store_to_rows(v, PAIR_SIDE, dst + y * dst_stride + e, dst_stride);
        }
    }
}

static void bytes_to_rows(const struct band *band, uint8_t *dst, int64_t dst_stride)
{
    assert(band->column_bytes == VEC_BYTES || band->column_bytes == 2 * (int64_t)VEC_BYTES);
    if (band->column_bytes == VEC_BYTES)
        levels_to_rows(*band, VEC_BYTES, dst, dst_stride);
    else
        levels_to_rows(*band, 2 * (int64_t)VEC_BYTES, dst, dst_stride);
}

static void q6_to_rows(const struct band *shared, uint8_t *dst, int64_t dst_stride)
{
    const struct band band = *shared;
    assert(band.column_bytes % VEC_BYTES == 0 && 2 * band.rows <= band.column_bytes);
    for (int64_t y = 0; y < band.rows; y += PAIR_ROWS) {
        const uint8_t *from = band.columns + 2 * y;
        for (int64_t e = 0; e < band.elements; e += PAIR_SIDE) {
            vec v[PAIR_SIDE];
            UNROLLED
            for (int i = 0; i < PAIR_SIDE; i++, from += band.column_bytes)
                v[i] = vec_load(from);
            transpose_lanes(v, PAIR_SIDE, 2, 3);
            store_to_rows(v, PAIR_SIDE, dst + y * dst_stride + 2 * e, dst_stride);
        }
    }
}

void TIERED(quern_install_bands)(struct kernels *kernels)
{
    kernels->convolution.q6 = (struct band_kernels){q6_to_columns, q6_to_rows};
    kernels->convolution.floats = (struct band_kernels){floats_to_columns, floats_to_rows};
    kernels->convolution.bytes = (struct band_kernels){bytes_to_columns, bytes_to_rows};
}
