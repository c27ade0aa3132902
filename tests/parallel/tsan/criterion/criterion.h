/* The part of Criterion that these tests use, for ThreadSanitizer builds. Criterion's own runner
 * cannot start there: it maps its shared arena at addresses that the sanitizer reserves. */
#ifndef QUERN_TESTS_PARALLEL_TSAN_CRITERION_H
#define QUERN_TESTS_PARALLEL_TSAN_CRITERION_H

#include <string.h>

struct plain_suite {
    void (*init)(void);
    void (*fini)(void);
};

struct plain_test {
    const char *name;
    const struct plain_suite *suite;
    void (*run)(void);
    struct plain_test *next;
};

void plain_add(struct plain_test *test);
_Noreturn void plain_fail(const char *file, int line, const char *format, ...);

#define TestSuite(suite, ...) static const struct plain_suite suite##_suite = {__VA_ARGS__}

#define Test(suite, name)                                                                          \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void add_##suite##_##name(void)                            \
    {                                                                                              \
        static struct plain_test test = {#suite "/" #name, &suite##_suite, suite##_##name, NULL};  \
        plain_add(&test);                                                                          \
    }                                                                                              \
    static void suite##_##name(void)

#define cr_assert(holds, ...) ((holds) ? (void)0 : plain_fail(__FILE__, __LINE__, "" __VA_ARGS__))
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert(!(a), __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert(a, __VA_ARGS__)
#define cr_assert_arr_eq(a, b, bytes) cr_assert(memcmp(a, b, bytes) == 0)

/* Here a failed expectation ends its test too. */
#define cr_expect cr_assert
#define cr_expect_eq cr_assert_eq
#define cr_expect_leq cr_assert_leq
#define cr_expect_null cr_assert_null
#define cr_expect_not_null cr_assert_not_null
#define cr_expect_arr_eq cr_assert_arr_eq
#define cr_expect_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_expect_str_eq(a, b) cr_assert(strcmp(a, b) == 0)
#define cr_expect_str_empty(a) cr_assert(!*(a))

#endif
