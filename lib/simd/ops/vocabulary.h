/* The vector vocabulary that all kernels are written in. A tier's vec.h defines VEC_BYTES and
 * VEC_REGISTER (the asm constraint of a vector), includes this, and defines what it declares.
 *
 * Plain arithmetic is written with operators, on unsigned types wherever it may wrap. A cast
 * between two vector types keeps the bits. No load or store needs alignment, unless it says so. An
 * element size is 1, 2, 4 or 8 bytes; it and any step, count of parts or choice of half are
 * constants.
 *
 * A vector is one or more lanes of 16 bytes. Whatever moves elements does so within each lane,
 * unless it says otherwise. Widening therefore gives parts in "lane order": part k holds the k-th
 * half or quarter of every lane. Packing the parts restores the order of memory. */
#ifndef QUERN_SIMD_OPS_VOCABULARY_H
#define QUERN_SIMD_OPS_VOCABULARY_H

#include <string.h>

#include "base/util.h"
#include "simd/cpu.h"

/* A name of its own for each tier's copy of a function. The build defines TIER. */
#define TIERED(name) TIERED_AS(name, TIER)
#define TIERED_AS(name, tier) TIERED_PASTE(name, tier)
#define TIERED_PASTE(name, tier) name##_##tier

typedef uint8_t vec __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_i16 __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t vec_u16 __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec_i32 __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t vec_u32 __attribute__((vector_size(VEC_BYTES)));
typedef int64_t vec_i64 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_u64 __attribute__((vector_size(VEC_BYTES)));
typedef float vec_f32 __attribute__((vector_size(VEC_BYTES)));
typedef double vec_f64 __attribute__((vector_size(VEC_BYTES)));

enum { VEC_LANES = VEC_BYTES / LANE_BYTES, VEC_FLOATS = VEC_BYTES / 4 };

/* Only with AVX-512 does every CPU heed prefetch_to_l2(), so that kernels with tables in the first
 * cache may ask for whole rows of outputs. */
enum { PREFETCHES_FAR = VEC_BYTES == 64 };

/* For a loop over an array of vectors, which stays in registers only if the loop is gone. */
#if defined(QUERN_UNSPECIALIZED)
#define UNROLLED
#elif defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* ---- From each tier: memory ---- */

/* Lane i is at lanes[i]. Stores go in order, should they overlap. */
ALWAYS_INLINE vec vec_load_lanes(const uint8_t *const lanes[VEC_LANES]);
ALWAYS_INLINE void vec_store_lanes(uint8_t *const lanes[VEC_LANES], vec v);
ALWAYS_INLINE vec vec_splat_lane(const uint8_t *from);

/* For bytes < VEC_BYTES. The rest of a loaded vector is zero. */
ALWAYS_INLINE vec vec_load_first(const void *from, int64_t bytes);
ALWAYS_INLINE void vec_store_first(void *to, vec v, int64_t bytes);

/* Every step-th element of `step` vectors, in the order of memory; step is 2, 3 or 4. */
ALWAYS_INLINE vec vec_load_every(const uint8_t *from, int64_t step, int64_t element_size);

/* An aligned store, which bypasses the caches if the tier's VEC_STREAMS is 1; and the fence that
 * orders such stores before later ones. */
ALWAYS_INLINE void vec_stream(uint8_t *to, vec v);
ALWAYS_INLINE void vec_end_streams(void);

/* ---- From each tier: moving elements ---- */

/* Byte i is byte control[i] of its lane, or zero where control[i] is 0x80. */
ALWAYS_INLINE vec vec_shuffle(vec v, vec control);

/* How vec_pick() works on elements of up to 4 bytes. Each `group` bytes of the result come from a
 * `slice` of bytes. For byte `at` of the slice, the control holds at / unit + mark; for none of
 * them, 0x80 - mark. */
struct picking {
    int group, slice, unit, mark;
};
ALWAYS_INLINE struct picking vec_picking(int element_size);

/* Each group picks from a slice of its own, at row + offsets[group]. A byte that is not picked
 * comes from `earlier`: NULL, or what vec_pick() gave for other bytes from other slices. */
ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier);

/* Interleaves the elements in the low or the high half of a and b. */
ALWAYS_INLINE vec vec_zip(vec a, vec b, int element_size, bool high);
/* The even or the odd 32-bit elements of a, then of b. */
ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd);

/* Across lanes: reorders v so that its 2 or 4 parts in lane order are its parts in memory order;
 * and undoes that. */
ALWAYS_INLINE vec vec_deal(vec v, int parts);
ALWAYS_INLINE vec vec_collect(vec v, int parts);

/* ---- From each tier: arithmetic ---- */

/* These saturate. */
ALWAYS_INLINE vec vec_pack_u8(vec_i16 low, vec_i16 high);
ALWAYS_INLINE vec vec_pack_i8(vec_i16 low, vec_i16 high);
ALWAYS_INLINE vec_u16 vec_pack_u16(vec_i32 low, vec_i32 high);
ALWAYS_INLINE vec_i16 vec_pack_i16(vec_i32 low, vec_i32 high);

/* (a * b + 2^14) >> 15, and a * b >> 16, where a and b are not both -32768. */
ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b);
ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b);

/* One instruction if the tier's VEC_FUSES is 1; else as exact, but slow. */
ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c);
/* A quiet NaN gives `low`. */
ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high);
ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high);
/* Both round ties to even; the second needs a result that fits. */
ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v);
ALWAYS_INLINE vec_i32 vec_round(vec_f32 v);
/* (float)((double)v * factor) */
ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor);
/* These two work in memory order, across lanes. */
ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high);
ALWAYS_INLINE vec vec_pack_f16(vec_f32 low, vec_f32 high);

/* ---- The same on every tier ---- */

ALWAYS_INLINE vec vec_load(const void *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void vec_store(void *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

/* Stops the compiler from loading v again at each use. */
ALWAYS_INLINE vec vec_held(vec v)
{
    __asm__("" : VEC_REGISTER(v));
    return v;
}

/* Copies 1 to 31 bytes with two moves that may overlap, where memcpy would be a call. */
ALWAYS_INLINE void copy_few_bytes(uint8_t *to, const uint8_t *from, int64_t bytes)
{
    UNROLLED
    for (int power = 4; power >= 0; power--) {
        size_t size = (size_t)1 << power;
        if (bytes >= (int64_t)size) {
            memcpy(to, from, size);
            memcpy(to + bytes - size, from + bytes - size, size);
            return;
        }
    }
}

typedef uint64_t vec_lane __attribute__((vector_size(16)));

/* The first `bytes` of `lane`, fewer than all, for the tiers that have no masked byte moves. */
ALWAYS_INLINE void store_first_of_lane(uint8_t *to, vec_lane lane, int64_t bytes)
{
    uint64_t word = lane[0];
    if (bytes & 8) {
        memcpy(to, &word, 8);
        word = lane[1];
    }
    if (bytes & 4) {
        memcpy(to + (bytes & 8), &word, 4);
        word >>= 32;
    }
    if (bytes & 2) {
        memcpy(to + (bytes & 12), &word, 2);
        word >>= 16;
    }
    if (bytes & 1)
        to[bytes - 1] = (uint8_t)word;
}

ALWAYS_INLINE vec_i16 vec_splat_i16(int16_t value)
{
    return (vec_i16){0} + value;
}

ALWAYS_INLINE vec_i32 vec_splat_i32(int32_t value)
{
    return (vec_i32){0} + value;
}

/* Subtracting zero changes no float; adding it would lose the sign of -0. */
ALWAYS_INLINE vec_f32 vec_splat_f32(float value)
{
    return value - (vec_f32){0};
}

/* Signed shifts to the right, of sums that are unsigned only so that they may wrap. */
ALWAYS_INLINE vec_u16 vec_shift_i16(vec_u16 v, int bits)
{
    return (vec_u16)((vec_i16)v >> bits);
}

ALWAYS_INLINE vec_u32 vec_shift_i32(vec_u32 v, int bits)
{
    return (vec_u32)((vec_i32)v >> bits);
}

/* Each bit from `yes` where `mask` has it set, else from `no`. */
ALWAYS_INLINE vec vec_select(vec mask, vec yes, vec no)
{
    return (yes & mask) | (no & ~mask);
}

#endif
