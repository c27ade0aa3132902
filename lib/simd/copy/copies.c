/* The copies that keep the order of bytes. Each works from its own copy of the description, because
 * the compiler must assume that a store of bytes changes the original. */
#include "simd/install.h"

static const int64_t V = VEC_BYTES;

ALWAYS_INLINE vec repeated(uint64_t padding)
{
    return (vec)((vec_u64){0} + padding);
}

/* The distance to the next multiple of a power of two: from 1 to `boundary`. */
ALWAYS_INLINE int64_t to_boundary(const uint8_t *address, int64_t boundary)
{
    return boundary - (int64_t)((uintptr_t)address & (uintptr_t)(boundary - 1));
}

/* Rows of at least `width` bytes, and under twice that. */
ALWAYS_INLINE void fill_short(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, vec padding,
                              int64_t width)
{
    for (int64_t row = 0; row < rows; row++)
        memcpy(to + row * step, &padding, (size_t)width);
    for (int64_t row = 0; bytes > width && row < rows; row++)
        memcpy(to + row * step + bytes - width, &padding, (size_t)width);
}

static void fill(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, uint64_t padding)
{
    assert(bytes >= 0);
    vec v = repeated(padding);
    if (bytes >= V) {
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t i = 0; i < bytes - V; i += V)
                vec_store(to + row * step + i, v);
            vec_store(to + row * step + bytes - V, v);
        }
    } else if (bytes >= 16) {
        for (int64_t row = 0; row < rows; row++)
            vec_store_first(to + row * step, v, bytes);
    } else if (bytes >= 8) {
        fill_short(to, bytes, rows, step, v, 8);
    } else if (bytes >= 4) {
        fill_short(to, bytes, rows, step, v, 4);
    } else if (bytes >= 2) {
        fill_short(to, bytes, rows, step, v, 2);
    } else if (bytes) {
        fill_short(to, bytes, rows, step, v, 1);
    }
}

/* ---- Runs ---- */

/* `width` is a constant power of two. A plain memcpy of 32 bytes would become two. */
ALWAYS_INLINE void move(uint8_t *to, const uint8_t *from, int64_t width)
{
    typedef uint64_t two_lanes __attribute__((vector_size(32), aligned(1), may_alias));
    if (width == V)
        vec_store(to, vec_load(from));
    else if (width == 32)
        *(two_lanes *)to = *(const two_lanes *)from;
    else
        memcpy(to, from, (size_t)width);
}

/* More than half of `width`, and at most all of it. */
ALWAYS_INLINE void move_exactly(uint8_t *to, const uint8_t *from, int64_t bytes, int64_t width)
{
    int64_t half = (width + 1) / 2;
    move(to, from, half);
    move(to + bytes - half, from + bytes - half, half);
}

ALWAYS_INLINE void move_long(uint8_t *to, const uint8_t *from, int64_t bytes)
{
    int64_t last = bytes - V;
    move(to, from, V);
    int64_t i = V;
    for (; i + V < last; i += 2 * V) {
        move(to + i, from + i, V);
        move(to + i + V, from + i + V, V);
    }
    if (i < last)
        move(to + i, from + i, V);
    move(to + last, from + last, V);
}

/* A `width` beyond two vectors stands for any longer run. */
ALWAYS_INLINE void move_run(uint8_t *to, const uint8_t *from, int64_t bytes, int64_t width,
                            bool may_spill)
{
    if (width > 2 * V)
        move_long(to, from, bytes);
    else if (may_spill && width <= V)
        move(to, from, width);
    else
        move_exactly(to, from, bytes, width);
}

/* Each run but the last spills into the next. */
ALWAYS_INLINE void copy_round(uint8_t *to, const uint8_t *from, const struct runs *runs,
                              int64_t width)
{
    const int64_t *offset = runs->offsets;
    const int64_t *last = offset + runs->count - 1;
    for (; width <= V && last - offset >= 4; offset += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, to += runs->bytes)
            move(to, from + offset[i], width);
    }
    for (; offset < last; offset++, to += runs->bytes)
        move_run(to, from + *offset, runs->bytes, width, true);
    move_run(to, from + *last, runs->bytes, width, false);
}

ALWAYS_INLINE void copy_runs_sized(uint8_t *to, const uint8_t *from, struct runs runs,
                                   int64_t width)
{
    assert(runs.count > 0 && runs.bytes > min64(width / 2, 2 * V));
    assert(runs.bytes <= width || width > 2 * V);
    for (int64_t a = 0; a < runs.outer.count; a++) {
        uint8_t *out = to + a * runs.outer.to_step;
        const uint8_t *in = from + a * runs.outer.from_step;
        if (runs.count > 1) {
            for (int64_t b = 0; b < runs.inner.count; b++)
                copy_round(out + b * runs.inner.to_step, in + b * runs.inner.from_step, &runs,
                           width);
            continue;
        }
        in += runs.offsets[0];
        for (int64_t b = 0; b < runs.inner.count; b++)
            move_run(out + b * runs.inner.to_step, in + b * runs.inner.from_step, runs.bytes, width,
                     false);
    }
}

static void copy_runs(uint8_t *to, const uint8_t *from, const struct runs *runs)
{
    assert(runs->loop <= RUNS_LONG);
    switch ((int)runs->loop) {
    case RUNS_OF_1: copy_runs_sized(to, from, *runs, 1); break;
    case RUNS_OF_1 + 1: copy_runs_sized(to, from, *runs, 2); break;
    case RUNS_OF_1 + 2: copy_runs_sized(to, from, *runs, 4); break;
    case RUNS_OF_1 + 3: copy_runs_sized(to, from, *runs, 8); break;
    case RUNS_OF_1 + 4: copy_runs_sized(to, from, *runs, 16); break;
    case RUNS_OF_1 + 5: copy_runs_sized(to, from, *runs, 32); break;
#if VEC_BYTES >= 32
    case RUNS_OF_1 + 6: copy_runs_sized(to, from, *runs, 64); break;
#endif
#if VEC_BYTES >= 64
    case RUNS_OF_128: copy_runs_sized(to, from, *runs, 128); break;
#endif
    default: copy_runs_sized(to, from, *runs, 4 * V); break;
    }
}

/* ---- Shifted copies ---- */

/* One copy. Whether it has a mask is known at compile time. */
struct masked {
    uint8_t *to;
    const uint8_t *from, *mask;
    vec padding;
};

ALWAYS_INLINE vec load_masked(const struct masked *copy, int64_t at, int64_t phase)
{
    vec v = vec_load(copy->from + at);
    if (!copy->mask)
        return v;
    return ((v ^ copy->padding) & vec_load(copy->mask + phase)) ^ copy->padding;
}

ALWAYS_INLINE void copy_vector(const struct masked *copy, int64_t at, int64_t phase)
{
    vec_store(copy->to + at, load_masked(copy, at, phase));
}

ALWAYS_INLINE int64_t advance(int64_t phase, int64_t bytes, int64_t period)
{
    return phase + bytes >= period ? phase + bytes - period : phase + bytes;
}

ALWAYS_INLINE void copy_aligned(const struct masked *copy, const struct shifts *shifts)
{
    int64_t at = to_boundary(copy->to, V);
    int64_t phase = at;
    int64_t last = shifts->bytes - V;
    copy_vector(copy, 0, 0);
    for (; at + 3 * V <= last; at += 4 * V, phase = advance(phase, 4 * V, shifts->mask_period)) {
#pragma GCC unroll 4
        for (int64_t k = 0; k < 4 * V; k += V)
            copy_vector(copy, at + k, phase + k);
    }
    for (; at < last; at += V, phase += V)
        copy_vector(copy, at, phase);
    copy_vector(copy, last, shifts->mask_period - V);
}

/* Bytes [begin, end) and no others, since a plain store to a line that is being streamed stalls. */
ALWAYS_INLINE void copy_edge(const struct masked *copy, int64_t begin, int64_t end, int64_t phase)
{
    for (; begin + V <= end; begin += V, phase += V)
        copy_vector(copy, begin, phase);
    if (begin < end)
        vec_store_first(copy->to + begin, load_masked(copy, begin, phase), end - begin);
}

ALWAYS_INLINE void copy_streamed(const struct masked *copy, const struct shifts *shifts)
{
    int64_t at = to_boundary(copy->to, CACHE_LINE) % CACHE_LINE;
    int64_t phase = at;
    copy_edge(copy, 0, at, 0);
    for (; at + CACHE_LINE <= shifts->bytes; at += CACHE_LINE) {
        for (int64_t k = 0; k < CACHE_LINE; k += V)
            vec_stream(copy->to + at + k, load_masked(copy, at + k, phase + k));
        phase = advance(phase, CACHE_LINE, shifts->mask_period);
    }
    copy_edge(copy, at, shifts->bytes, phase);
}

ALWAYS_INLINE void copy_one(struct masked copy, const struct shifts *shifts, enum copy_loop loop)
{
    int64_t last = shifts->bytes - V;
    if (loop == SHIFTS_UNDER_A_VECTOR) {
        vec_store_first(copy.to, load_masked(&copy, 0, 0), shifts->bytes);
    } else if (loop == SHIFTS_ALIGNED) {
        copy_aligned(&copy, shifts);
    } else if (loop == SHIFTS_STREAMED) {
        copy_streamed(&copy, shifts);
    } else {
        copy_vector(&copy, 0, 0);
        for (int64_t at = V; at < last; at += V)
            copy_vector(&copy, at, at);
        copy_vector(&copy, last, last);
    }
}

ALWAYS_INLINE void copy_each(uint8_t *to, const uint8_t *from, struct shifts shifts,
                             enum copy_loop loop)
{
    assert(loop != SHIFTS_SHORT || shifts.bytes <= 2 * (int64_t)MASK_RUN);
    vec padding = repeated(shifts.padding);
    for (int64_t i = 0; i < shifts.rounds.count; i++) {
        uint8_t *out = to + i * shifts.rounds.to_step;
        const uint8_t *in = from + i * shifts.rounds.from_step;
        for (const struct shift *s = shifts.each; s < shifts.each + shifts.count; s++) {
            if (s->mask)
                copy_one((struct masked){out + s->to, in + s->from, s->mask, padding}, &shifts,
                         loop);
            else
                copy_one((struct masked){out + s->to, in + s->from, NULL, padding}, &shifts, loop);
        }
    }
}

static void copy_shifted(uint8_t *to, const uint8_t *from, const struct shifts *shifts)
{
    assert((shifts->bytes < V) == (shifts->loop == SHIFTS_UNDER_A_VECTOR));
    switch (shifts->loop) {
    case SHIFTS_UNDER_A_VECTOR: copy_each(to, from, *shifts, SHIFTS_UNDER_A_VECTOR); break;
    case SHIFTS_SHORT: copy_each(to, from, *shifts, SHIFTS_SHORT); break;
    case SHIFTS_ALIGNED: copy_each(to, from, *shifts, SHIFTS_ALIGNED); break;
    default:
        assert(shifts->loop == SHIFTS_STREAMED && shifts->bytes >= CACHE_LINE);
        copy_each(to, from, *shifts, SHIFTS_STREAMED);
        vec_end_streams();
    }
}

void TIERED(quern_install_copies)(struct kernels *kernels)
{
    kernels->copy.vector_bytes = V;
    kernels->copy.streams = VEC_STREAMS;
    kernels->copy.fill = fill;
    kernels->copy.copy_runs = copy_runs;
    kernels->copy.copy_shifted = copy_shifted;
}
