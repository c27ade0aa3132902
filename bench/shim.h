/* Google Benchmark for cases that are written in C. */
#ifndef QUERN_BENCH_SHIM_H
#define QUERN_BENCH_SHIM_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_state bench_state;

/* Sets up, repeats the work `while (bench_running(state))`, reports it, and cleans up. */
typedef void bench_function(bench_state *state, const void *argument);

/* Heads the function that adds one file's cases, which runs before main(). */
#define BENCH_CASES(name) __attribute__((constructor)) static void add_##name##_cases(void)

/* Adds a case, timed by the wall clock and named as by printf. `argument` is not copied. */
__attribute__((format(printf, 3, 4))) void bench_add(bench_function *function, const void *argument,
                                                     const char *name, ...);

bool bench_running(bench_state *state);

/* After the loop: the output elements of one repeat, and the bytes of its inputs and outputs. */
void bench_report_work(bench_state *state, int64_t elements, int64_t bytes);
/* After the loop: one more column. */
void bench_report(bench_state *state, const char *name, double value);

#ifdef __cplusplus
}
#endif

#endif
