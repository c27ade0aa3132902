/* Makes two-tap kernels of the blends that blend.h describes, each with the loops that it needs. */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_INL_H

#include "simd/two_tap/sweep_columns-inl.h"
#include "simd/two_tap/sweep_rows-inl.h"

/* Unrolled blocks must fit the registers. Only WALK_ROW prefetches, which wide pixels have no use
 * for, so it serves them only to avoid the cache of a blended row. */
ALWAYS_INLINE bool wants_wide_loop(struct variant variant, struct sweep_loop loop)
{
    if (loop.unroll == 1)
        return loop.walk == WALK_GROUP || caches_row(variant, FETCH_WIDE);
    return variant.common && intermediate_vectors(variant) <= 2 && !sums_corners(variant.blend) &&
           (loop.unroll == 2 || !caches_row(variant, FETCH_WIDE));
}

/* Where taps are usually paired, pixels of over half a lane still come unpaired. Only Quern's own
 * blends pay for more loops for those. Pairs that are dealt always do with two slices too. */
ALWAYS_INLINE bool wants_unpaired_loop(struct variant variant, struct sweep_loop loop)
{
    const int element_size = dtype_bytes(variant.dtype);
    if (!usually_paired(variant.blend, element_size))
        return true;
    if (loop.fetch == FETCH_TWO && deals_pairs(variant.blend, element_size))
        return false;
    return !by_columns(loop) && (variant.blend == BLEND_Q6 || variant.blend == BLEND_DYADIC_UP ||
                                 variant.dtype == QUERN_F32);
}

ALWAYS_INLINE bool wants_loop(struct variant variant, struct sweep_loop loop)
{
    const int element_size = dtype_bytes(variant.dtype);
    if (loop.fetch == FETCH_WIDE)
        return wants_wide_loop(variant, loop);
    if (by_halves(loop.fetch))
        return variant.common &&
               (variant.blend == BLEND_HALVE || variant.blend == BLEND_DYADIC_UP ||
                variant.blend == BLEND_DYADIC_EVEN);
    /* Floats are blended so quickly that reading their records would take most of the time. */
    if (by_lanes(loop.fetch))
        return variant.common && variant.blend == BLEND_FLOAT && element_size == 4 &&
               VEC_LANES > 1 && vec_picking(element_size).group == LANE_BYTES;
    if (!variant.common)
        return loop.fetch == FETCH_ANY && loop.walk != WALK_SPARSE_COLUMN;
    switch (loop.fetch) {
    case FETCH_SHARED:
        return variant.blend != BLEND_NEAREST &&
               (loop.unroll == 1 || intermediate_vectors(variant) == 1);
    case FETCH_ONE:
    case FETCH_TWO:
        return loop.unroll == 1 ? wants_unpaired_loop(variant, loop)
                                : variant.blend == BLEND_NEAREST;
    case FETCH_ONE_PAIRED:
    case FETCH_TWO_PAIRED: return usually_paired(variant.blend, element_size);
    default: return true;
    }
}

ALWAYS_INLINE void assert_preconditions(struct variant variant, struct sweep_loop loop,
                                        const struct sweep_state *state)
{
    (void)variant, (void)loop, (void)state;
    assert(state->columns.dtype == variant.dtype && state->sweep.row_count > 0);
    assert(state->columns.tier->vector_bytes == VEC_BYTES);
    assert(loop.fetch == FETCH_WIDE
               ? pixel_bytes_of(&state->columns) >= (int64_t)loop.unroll * VEC_BYTES
           : by_halves(loop.fetch)
               ? state->columns.halves
               : state->columns.gather && (uintptr_t)state->columns.gather % VEC_BYTES == 0);
    assert(!constant_slices(loop.fetch) || state->columns.slices == constant_slices(loop.fetch));
    assert(by_columns(loop) ? ceil_div(state->row_bytes, VEC_BYTES) % loop.unroll == 0
                            : state->row_bytes >= VEC_BYTES);
    assert(variant.blend != BLEND_FLOAT || state->constants.gain <= MOST_VECTOR_GAIN);
    assert(!has_tail_rule(variant.blend) || state->constants.tail_mask);
}

#define RUN_LOOP(fetch, walk, unroll, name)                                                        \
    case LOOP_##fetch##_##walk##_##unroll: {                                                       \
        const struct sweep_loop loop = {FETCH_##fetch, WALK_##walk, unroll};                       \
        if (!wants_loop(variant, loop))                                                            \
            break;                                                                                 \
        const struct sweep_state state = state_of(sweep);                                          \
        assert_preconditions(variant, loop, &state);                                               \
        if (WALK_##walk == WALK_ROW || WALK_##walk == WALK_GROUP)                                  \
            sweep_by_rows(variant, loop, &state);                                                  \
        else                                                                                       \
            sweep_by_columns(variant, loop, &state);                                               \
        return;                                                                                    \
    }

// NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size): one case
ALWAYS_INLINE void run_loop(struct variant variant, const struct sweep *sweep)
{
    _Static_assert(sizeof(struct intermediate) <= 4 * sizeof(vec), "see two_tap_cache_bytes()");
    switch (sweep->columns->loop) {
        SWEEP_LOOPS(RUN_LOOP)
    default: break;
    }
    assert(!"the kernel lacks the chosen loop");
}

/* GCC optimizes every inlined case before it learns which are wanted, so uncommon blends have a
 * switch of their own, with only the loops that wants_loop() can give them. */
#define UNCOMMON_LOOPS(X)                                                                          \
    X(WIDE, ROW, 1, "")                                                                            \
    X(WIDE, GROUP, 1, "") X(ANY, COLUMN, 1, "") X(ANY, ROW, 1, "") X(ANY, GROUP, 1, "")

// NOLINTNEXTLINE(readability-function-cognitive-complexity): one case
ALWAYS_INLINE void run_uncommon_loop(struct variant variant, const struct sweep *sweep)
{
    variant.common = false;
    switch (sweep->columns->loop) {
        UNCOMMON_LOOPS(RUN_LOOP)
    default: break;
    }
    assert(!"the kernel lacks the chosen loop");
}

static void install_sweep(struct kernels *kernels, struct variant variant, sweep_fn *sweep)
{
    uint64_t loops = 0;
    for (int i = 0; i < SWEEP_LOOP_COUNT; i++)
        loops |= (uint64_t)wants_loop(variant, quern_sweep_loops[i]) << i;
    kernels->two_tap.kernel[variant.blend][variant.dtype] = (struct two_tap_kernel){sweep, loops};
}

/* A sweep that is not installed is never compiled. */
#ifdef ONLY_BYTE_BLENDS
#define TIER_BLENDS(dtype) ((dtype) == QUERN_U8 || (dtype) == QUERN_I8)
#else
#define TIER_BLENDS(dtype) true
#endif

/* A file lists the members of each `struct variant` once, and applies both of these to the list. */
#define DEFINE_SWEEP(blend, dtype, common)                                                         \
    static void sweep_##blend##_##dtype(const struct sweep *sweep)                                 \
    {                                                                                              \
        const struct variant variant = {BLEND_##blend, QUERN_##dtype, common, false};              \
        (common) ? run_loop(variant, sweep) : run_uncommon_loop(variant, sweep);                   \
    }
#define INSTALL_SWEEP(blend, dtype, common)                                                        \
    if (TIER_BLENDS(QUERN_##dtype))                                                                \
        install_sweep(kernels, (struct variant){BLEND_##blend, QUERN_##dtype, common, false},      \
                      sweep_##blend##_##dtype);

#endif
