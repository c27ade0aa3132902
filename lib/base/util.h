/* Small helpers that every layer may use. */
#ifndef QUERN_BASE_UTIL_H
#define QUERN_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define QUERN_UNSPECIALIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define QUERN_UNSPECIALIZED 1
#endif
#endif

/* For functions that are specialized by constant arguments. With -DQUERN_UNSPECIALIZED the
 * arguments stay real, which compiles in a fraction of the time and runs far slower. A sanitizer
 * implies it, as it would instrument each copy before its dead branches are gone, for many minutes.
 */
#ifdef QUERN_UNSPECIALIZED
#define ALWAYS_INLINE static inline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

enum {
    CACHE_LINE = 64,
    /* A call that moves more pushes its first results out of a core's last cache before anyone can
     * read them. */
    CACHED_BYTES = 24 << 20
};

/* For rows that will be read or written later, which in the first cache would evict the tables and
 * the rows in use; Zen 1 to 3 put them there all the same. The line may lie past a tensor. */
ALWAYS_INLINE void prefetch_to_l2(const void *from, int64_t ahead)
{
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)ahead), 0, 2);
}

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
    return min64(max64(value, low), high);
}

/* For a >= 0 and b > 0. */
static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t round_up(int64_t a, int64_t multiple)
{
    return ceil_div(a, multiple) * multiple;
}

/* For sizes and costs, which are never negative: INT64_MAX stands for "too much". */
static inline int64_t saturating_mul(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* Whole cache lines, to be released with free(); NULL on failure. */
static inline void *allocate_lines(int64_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    return aligned_alloc(CACHE_LINE, (size_t)round_up(max64(bytes, 1), CACHE_LINE));
}

#endif
