/* Unfold's moves on vectors. Kernels copy their description, since a byte store may alias it. */
#include "moves.h"
#include "simd/unfold_kernels.h"

static const int64_t V = VEC_BYTES;

/* Below this, aligning the stores costs more than the split ones do. */
enum { ALIGN_FROM = 512 };

ALWAYS_INLINE vec repeated(uint64_t padding)
{
    return (vec)((vec_u64){0} + padding);
}

/* The distance to the next multiple of a power of two: from 1 to `boundary`. */
ALWAYS_INLINE int64_t to_boundary(const uint8_t *address, int64_t boundary)
{
    return boundary - (int64_t)((uintptr_t)address & (uintptr_t)(boundary - 1));
}

static void fill(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, uint64_t padding)
{
    vec v = repeated(padding);
    for (int64_t row = 0; row < rows; row++) {
        uint8_t *out = to + row * step;
        if (bytes < V) {
            move_store_first(out, v, bytes);
            continue;
        }
        for (int64_t i = 0; i < bytes - V; i += V)
            vec_store(out + i, v);
        vec_store(out + bytes - V, v);
    }
}

/* ---- Runs ---- */

/* `width` is a constant power of two. A plain memcpy of 32 bytes would be split in two. */
ALWAYS_INLINE void move(uint8_t *to, const uint8_t *from, int64_t width)
{
    typedef uint8_t two_lanes __attribute__((vector_size(32), aligned(1), may_alias));
    if (width == V)
        vec_store(to, vec_load(from));
    else if (width == 32)
        *(two_lanes *)to = *(const two_lanes *)from;
    else
        memcpy(to, from, (size_t)width);
}

/* Runs of more than half `width`. Each spills into the next, and the last is two half moves. */
ALWAYS_INLINE void copy_short_runs(uint8_t *to, const uint8_t *from, const struct runs *runs,
                                   int64_t width)
{
    int64_t half = (width + 1) / 2;
#pragma GCC unroll 4
    for (int64_t i = 0; i < runs->count - 1; i++, to += runs->bytes)
        move(to, from + runs->offsets[i], width);
    from += runs->offsets[runs->count - 1];
    move(to, from, half);
    move(to + runs->bytes - half, from + runs->bytes - half, half);
}

ALWAYS_INLINE void copy_long_runs(uint8_t *to, const uint8_t *from, const struct runs *runs,
                                  bool align)
{
    int64_t last = runs->bytes - V;
    for (int64_t run = 0; run < runs->count; run++, to += runs->bytes) {
        const uint8_t *in = from + runs->offsets[run];
        move(to, in, V);
        int64_t i = align ? to_boundary(to, V) : V;
        for (; i + V < last; i += 2 * V) {
            move(to + i, in + i, V);
            move(to + i + V, in + i + V, V);
        }
        if (i < last)
            move(to + i, in + i, V);
        move(to + last, in + last, V);
    }
}

/* A `width` beyond a vector stands for any longer run. */
ALWAYS_INLINE void copy_runs_sized(uint8_t *to, const uint8_t *from, struct runs runs,
                                   int64_t width)
{
    for (int64_t a = 0; a < runs.outer.count; a++) {
        for (int64_t b = 0; b < runs.inner.count; b++) {
            uint8_t *out = to + to_offset(&runs.outer, a, &runs.inner, b);
            const uint8_t *in = from + from_offset(&runs.outer, a, &runs.inner, b);
            if (width <= V)
                copy_short_runs(out, in, &runs, width);
            else
                copy_long_runs(out, in, &runs, width == ALIGN_FROM);
        }
    }
}

static void copy_runs(uint8_t *to, const uint8_t *from, const struct runs *runs)
{
    if (runs->bytes >= ALIGN_FROM)
        copy_runs_sized(to, from, *runs, ALIGN_FROM);
    else if (runs->bytes > V)
        copy_runs_sized(to, from, *runs, 2 * V);
    else if (runs->bytes > 32)
        copy_runs_sized(to, from, *runs, 64);
    else if (runs->bytes > 16)
        copy_runs_sized(to, from, *runs, 32);
    else if (runs->bytes > 8)
        copy_runs_sized(to, from, *runs, 16);
    else if (runs->bytes > 4)
        copy_runs_sized(to, from, *runs, 8);
    else if (runs->bytes > 2)
        copy_runs_sized(to, from, *runs, 4);
    else if (runs->bytes > 1)
        copy_runs_sized(to, from, *runs, 2);
    else
        copy_runs_sized(to, from, *runs, 1);
}

/* ---- Picks ---- */

ALWAYS_INLINE void pick_stepped(uint8_t *to, const uint8_t *from, struct picks picks, int64_t step,
                                int64_t item)
{
    for (int64_t a = 0; a < picks.outer.count; a++) {
        for (int64_t b = 0; b < picks.inner.count; b++) {
            uint8_t *out = to + to_offset(&picks.outer, a, &picks.inner, b);
            const uint8_t *in = from + from_offset(&picks.outer, a, &picks.inner, b);
            for (int64_t i = 0; i < picks.count * item; i += V)
                vec_store(out + i, move_pick(in + i * step, step, item));
        }
    }
}

ALWAYS_INLINE void pick_sized(uint8_t *to, const uint8_t *from, const struct picks *picks,
                              int64_t item)
{
    switch (picks->step) {
    case 2: pick_stepped(to, from, *picks, 2, item); break;
    case 3: pick_stepped(to, from, *picks, 3, item); break;
    default: pick_stepped(to, from, *picks, 4, item); break;
    }
}

static void pick(uint8_t *to, const uint8_t *from, const struct picks *picks)
{
    switch (picks->item) {
    case 1: pick_sized(to, from, picks, 1); break;
    case 2: pick_sized(to, from, picks, 2); break;
    case 4: pick_sized(to, from, picks, 4); break;
    default: pick_sized(to, from, picks, 8); break;
    }
}

/* ---- Transpositions ---- */

/* Turns a lane of each of a vector's worth of input rows into one vector per column. Loads place
 * the lanes, so the shuffles never cross one. */
ALWAYS_INLINE void transpose_block(vec columns[LANE_BYTES], const uint8_t *from,
                                   const int64_t *offsets, int64_t item)
{
    const int64_t side = LANE_BYTES / item;
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        columns[i] = move_load_lanes(from, offsets + i, side);
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzll((uint64_t)side); round++) {
        vec zipped[LANE_BYTES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < side / 2; i++) {
            zipped[2 * i] = move_zip_low(columns[i], columns[i + side / 2], item);
            zipped[2 * i + 1] = move_zip_high(columns[i], columns[i + side / 2], item);
        }
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; i++)
            columns[i] = zipped[i];
    }
}

/* The last block of each direction is pulled back to overlap the one before. */
ALWAYS_INLINE void transpose_sized(uint8_t *to, const uint8_t *from, struct transposition shape,
                                   int64_t item)
{
    const int64_t side = LANE_BYTES / item;
    int64_t width = min64(shape.columns, side);
    int64_t height = min64(shape.count, V / item);
    int64_t few[VEC_BYTES];
    if (height < V / item) {
        for (int64_t i = 0; i < V / item; i++)
            few[i] = shape.offsets[min64(i, height - 1)];
        shape.offsets = few;
    }
    for (int64_t j = 0; j < shape.columns; j += side) {
        int64_t column = min64(j, shape.columns - width);
        for (int64_t i = 0; i < shape.count; i += V / item) {
            int64_t row = min64(i, shape.count - height);
            uint8_t *out = to + column * shape.to_step + row * item;
            vec columns[LANE_BYTES];
            transpose_block(columns, from + column * item, shape.offsets + row, item);
#pragma GCC unroll 16
            for (int64_t k = 0; k < side; k++) {
                if (k < width && height == V / item)
                    vec_store(out + k * shape.to_step, columns[k]);
                else if (k < width)
                    move_store_first(out + k * shape.to_step, columns[k], height * item);
            }
        }
    }
}

static void transpose(uint8_t *to, const uint8_t *from, const struct transposition *shape)
{
    switch (shape->item) {
    case 1: transpose_sized(to, from, *shape, 1); break;
    case 2: transpose_sized(to, from, *shape, 2); break;
    case 4: transpose_sized(to, from, *shape, 4); break;
    default: transpose_sized(to, from, *shape, 8); break;
    }
}

/* ---- Shifted copies ---- */

enum length { UNDER_A_VECTOR, SHORT, ALIGNED, STREAMED };

struct masked {
    const uint8_t *from, *mask; /* the mask is NULL, as a constant, to keep every byte */
    vec padding;
};

ALWAYS_INLINE vec load_masked(const struct masked *source, int64_t at, int64_t phase)
{
    vec v = vec_load(source->from + at);
    if (!source->mask)
        return v;
    return ((v ^ source->padding) & vec_load(source->mask + phase)) ^ source->padding;
}

ALWAYS_INLINE void copy_masked(uint8_t *to, struct masked source, const struct shifts *shifts,
                               enum length length)
{
    if (length == UNDER_A_VECTOR) {
        move_store_first(to, load_masked(&source, 0, 0), shifts->bytes);
        return;
    }
    int64_t i = 0;
    if (length != SHORT) {
        int64_t head = to_boundary(to, length == STREAMED ? CACHE_LINE : V);
        for (; i + V < head; i += V)
            vec_store(to + i, load_masked(&source, i, i));
        i = max64(head - V, 0);
        vec_store(to + i, load_masked(&source, i, i));
        i = head;
    }
    int64_t phase = i;
    for (; i + 4 * V <= shifts->bytes; i += 4 * V) {
#pragma GCC unroll 4
        for (int64_t k = 0; k < 4 * V; k += V) {
            vec v = load_masked(&source, i + k, phase + k);
            if (length == STREAMED)
                move_stream(to + i + k, v);
            else
                vec_store(to + i + k, v);
        }
        phase += 4 * V;
        phase -= phase >= shifts->mask_period ? shifts->mask_period : 0;
    }
    int64_t last = shifts->bytes - V;
    for (; i < last; i += V, phase += V)
        vec_store(to + i, load_masked(&source, i, phase));
    vec_store(to + last, load_masked(&source, last, shifts->mask_period - V));
}

ALWAYS_INLINE void copy_shifted_sized(uint8_t *to, const uint8_t *from, struct shifts shifts,
                                      enum length length)
{
    vec padding = repeated(shifts.padding);
    for (int64_t a = 0; a < shifts.outer.count; a++) {
        for (int64_t b = 0; b < shifts.inner.count; b++) {
            uint8_t *out = to + to_offset(&shifts.outer, a, &shifts.inner, b);
            const uint8_t *in = from + from_offset(&shifts.outer, a, &shifts.inner, b);
            for (const struct shift *s = shifts.each; s < shifts.each + shifts.count; s++) {
                struct masked source = {in + s->from, s->mask, padding};
                if (s->mask)
                    copy_masked(out + s->to, source, &shifts, length);
                else
                    copy_masked(out + s->to, (struct masked){.from = source.from}, &shifts, length);
            }
        }
    }
}

static void copy_shifted(uint8_t *to, const uint8_t *from, const struct shifts *shifts)
{
    if (shifts->bytes < V) {
        copy_shifted_sized(to, from, *shifts, UNDER_A_VECTOR);
    } else if (shifts->bytes < ALIGN_FROM) {
        copy_shifted_sized(to, from, *shifts, SHORT);
    } else if (!shifts->stream) {
        copy_shifted_sized(to, from, *shifts, ALIGNED);
    } else {
        copy_shifted_sized(to, from, *shifts, STREAMED);
        move_end_streams();
    }
}

void TIERED(quern_install_unfold)(struct unfold_kernels *kernels)
{
    *kernels = (struct unfold_kernels){fill, copy_runs, pick, transpose, copy_shifted};
}
