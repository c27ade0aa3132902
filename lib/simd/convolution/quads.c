/* The horizontal pass over bytes, four taps at a time, for a tier that has vec_add_dot_quads(). It
 * widens nothing, so it leaves the shuffle unit to the transpositions. Columns hold each sample
 * less the tier's QUAD_SAMPLE_OFFSET. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/transpose.h"

/* A vector of levels is packed from two of sums, which take the first and the last four of each
 * lane's eight rows. */
enum { QUAD = 4, LANE_ROWS = 2 * QUAD, PACKED_ROWS = VEC_LANES * LANE_ROWS };

/* ---- Transposing ---- */

/* Each lane makes four columns; of RGB, three. */
ALWAYS_INLINE void quad_tile(int64_t pitch, vec control, const uint8_t *const *rows, int64_t x,
                             uint8_t *to, int64_t column_bytes)
{
    const int columns = pitch == RGB ? RGB : QUAD;
    UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        vec v[QUAD];
        UNROLLED
        for (int i = 0; i < QUAD; i++) {
            v[i] = load_from_rows(rows + half * QUAD + i, LANE_ROWS, x);
            v[i] = pitch == 1 ? v[i] : vec_shuffle(v[i], control);
        }
        transpose_lanes(v, QUAD, 4, 2);
        UNROLLED
        for (int i = 0; i < columns; i++)
            vec_store(to + i * column_bytes + half * VEC_BYTES, v[i] - (uint8_t)QUAD_SAMPLE_OFFSET);
    }
}

static vec control_for(int64_t pitch)
{
    static const uint8_t controls[MOST_QUAD_PITCH + 1][LANE_BYTES] = {
        [2] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15},
        [3] = {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11},
        [4] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}};
    return vec_splat_lane(controls[pitch]);
}

/* For a tile whose loads would end beyond the tensor. */
static void padded_tile(const struct band *band, const uint8_t *const *rows, int64_t x, uint8_t *to)
{
    uint8_t padded[PACKED_ROWS][LANE_BYTES] = {0};
    const uint8_t *starts[PACKED_ROWS];
    for (int i = 0; i < PACKED_ROWS; i++) {
        copy_few_bytes(padded[i], rows[i] + x, min64(band->elements - x, LANE_BYTES));
        starts[i] = padded[i];
    }
    quad_tile(band->pitch, control_for(band->pitch), starts, 0, to, band->column_bytes);
}

/* `kind` is a constant: the pitch, or 4 for either even one. */
ALWAYS_INLINE void quad_rows(int64_t kind, const struct band *band, const uint8_t *const *rows,
                             uint8_t *to)
{
    const vec control = control_for(band->pitch);
    const int64_t columns = kind == RGB ? RGB : QUAD;
    const int64_t end = min64(band->elements, band->readable - LANE_BYTES + 1);
    int64_t x = 0;
    for (; x < end; x += QUAD * columns, to += columns * band->column_bytes)
        quad_tile(kind, control, rows, x, to, band->column_bytes);
    for (; x < band->elements; x += QUAD * columns, to += columns * band->column_bytes)
        padded_tile(band, rows, x, to);
}

static void to_quad_columns(const struct band *shared, const uint8_t *const *rows, int64_t offset)
{
    const struct band band = *shared;
    assert(band.pitch <= MOST_QUAD_PITCH && band.column_bytes % ((int64_t)QUAD * PACKED_ROWS) == 0);
    assert(band.rows > 0 && QUAD * band.rows <= band.column_bytes &&
           band.readable >= band.elements);
    for (int64_t y = 0; y < band.column_bytes / QUAD; y += PACKED_ROWS) {
        const uint8_t *starts[PACKED_ROWS];
        find_rows(&band, rows, y, PACKED_ROWS, offset, starts);
        if (band.pitch == 1)
            quad_rows(1, &band, starts, band.columns + QUAD * y);
        else if (band.pitch == RGB)
            quad_rows(RGB, &band, starts, band.columns + QUAD * y);
        else
            quad_rows(4, &band, starts, band.columns + QUAD * y);
    }
}

/* ---- Summing ---- */

enum { MOST_SUMS = 6, MOST_DIGITS = 3 }; /* which fit the registers */

ALWAYS_INLINE void add_quad(int digits, int count, vec_u32 (*sums)[MOST_DIGITS], const uint8_t *src,
                            const int32_t *weights)
{
    UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
        const vec samples = vec_load(src + i * VEC_BYTES);
        UNROLLED
        for (int d = 0; d < digits; d++)
            sums[i][d] = vec_add_dot_quads(sums[i][d], samples, (vec)vec_splat_i32(weights[d]));
    }
}

/* Sums what the samples of level 0 give, which is too much in every other sum. */
ALWAYS_INLINE void add_offset(int digits, vec_u32 *sums, const int32_t *weights)
{
    UNROLLED
    for (int d = 0; d < digits; d++)
        sums[d] = vec_add_dot_quads(sums[d], (vec){0} - (uint8_t)QUAD_SAMPLE_OFFSET,
                                    (vec)vec_splat_i32(weights[d]));
}

ALWAYS_INLINE vec_u32 joined(int digits, const vec_u32 *sums)
{
    vec_u32 total = sums[digits - 1];
    UNROLLED
    for (int d = digits - 2; d >= 0; d--)
        total = (total << 8) + sums[d];
    return total;
}

ALWAYS_INLINE vec levels_of(int digits, vec_u32 (*sums)[MOST_DIGITS], vec_u32 excess, vec_i32 shift)
{
    return (vec)~vec_pack_i16((vec_i32)(joined(digits, sums[0]) - excess) >> shift,
                              (vec_i32)(joined(digits, sums[1]) - excess) >> shift);
}

/* Makes `count` / 2 vectors of levels, from byte x of every output. The weights are negated, so a
 * sum that starts from ~half is the complement of the rounded one. */
ALWAYS_INLINE void convolve_columns(int digits, int count, const struct convolution *shared,
                                    int64_t x)
{
    struct convolution job = *shared;
    const vec_u32 start = (vec_u32){0} + ~(1U << (job.shift - 1));
    const vec_i32 shift = (vec_i32)vec_held((vec)vec_splat_i32(job.shift));
    job.src += 2 * x;
    job.dst += x;
    for (const struct window *window = job.windows; window != job.windows + job.count;
         window++, job.dst += job.dst_stride) {
        assert(window->first % QUAD == 0 && window->count > 0);
        const uint8_t *src = first_tap(&job, *window);
        const int32_t *weights = (const int32_t *)job.weights + window->weights;
        vec_u32 sums[MOST_SUMS][MOST_DIGITS];
        vec_u32 offsets[MOST_DIGITS] = {0};
        prefetch_step(job.ahead);
        UNROLLED
        for (int i = 0; i < count; i++) {
            sums[i][0] = start;
            sums[i][1] = sums[i][2] = (vec_u32){0};
        }
        int32_t left = window->count;
        do {
            add_quad(digits, count, sums, src, weights);
            if (QUAD_SAMPLE_OFFSET != 0)
                add_offset(digits, offsets, weights);
            src += QUAD * job.tap_stride;
            weights += digits;
        } while ((left -= QUAD) > 0);
        UNROLLED
        for (ptrdiff_t i = 0; i < count; i += 2)
            vec_store(job.dst + i / 2 * VEC_BYTES,
                      levels_of(digits, sums + i, joined(digits, offsets), shift));
    }
}

ALWAYS_INLINE void convolve_quads(enum sum sum, const struct convolution *job)
{
    const int64_t bytes = 2 * job->elements;
    assert(bytes % (2 * (int64_t)VEC_BYTES) == 0 || bytes == RGB * (int64_t)VEC_BYTES);
    if (bytes == RGB * (int64_t)VEC_BYTES) {
        convolve_columns(quad_digits(sum), 2 * RGB, job, 0);
        return;
    }
    for (int64_t x = 0; x < bytes; x += 2 * (int64_t)VEC_BYTES)
        convolve_columns(quad_digits(sum), 4, job, x);
}

static void convolve_quads16(const struct convolution *job)
{
    convolve_quads(SUM_FIXED16, job);
}

static void convolve_quads22(const struct convolution *job)
{
    convolve_quads(SUM_FIXED22, job);
}

void TIERED(quern_install_quads)(struct kernels *kernels)
{
    kernels->convolution.convolve_quads[SUM_FIXED16] = convolve_quads16;
    kernels->convolution.convolve_quads[SUM_FIXED22] = convolve_quads22;
    kernels->convolution.to_quad_columns = to_quad_columns;
}
