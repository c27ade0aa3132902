/* Shared by the cases: tensors of noise, contexts, and the check on every call. */
#ifndef QUERN_BENCH_SUPPORT_H
#define QUERN_BENCH_SUPPORT_H

#include <quern/quern.h>

#include "shim.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program with Quern's message unless the call succeeded: a refusal is no timing. */
void bench_check(quern_status status);

/* 0 threads are the host's default. */
quern_context *bench_context(int threads);

/* A dense tensor of noise, all of whose pages exist. Release it with free(tensor.data). */
quern_tensor bench_tensor(quern_dtype dtype, quern_layout layout, int64_t n, int64_t c, int64_t h,
                          int64_t w);

int64_t bench_elements(const quern_tensor *tensor);
int64_t bench_bytes(const quern_tensor *tensor);

/* bench_report_work() for a call that makes `dst` from `src`. */
static inline void bench_report_tensors(bench_state *state, const quern_tensor *src,
                                        const quern_tensor *dst)
{
    bench_report_work(state, bench_elements(dst), bench_bytes(src) + bench_bytes(dst));
}

#endif
