/* What this machine's caches and memory allow: the yardstick for the other cases' bytes a second.
 */
#include <stdlib.h>
#include <string.h>

#include "support.h"

static void run_copy(bench_state *state, const void *argument)
{
    const int *kibibytes = argument;
    quern_tensor src = bench_tensor(QUERN_U8, QUERN_NCHW, 1, 1, *kibibytes, 1024);
    quern_tensor dst = bench_tensor(QUERN_U8, QUERN_NCHW, 1, 1, *kibibytes, 1024);
    while (bench_running(state))
        memcpy(dst.data, src.data, (size_t)bench_bytes(&src));
    bench_report_tensors(state, &src, &dst);
    free(src.data);
    free(dst.data);
}

BENCH_CASES(copy)
{
    static const int kibibytes[] = {128, 4096, 131072};
    for (size_t i = 0; i < COUNT_OF(kibibytes); i++)
        bench_add(run_copy, &kibibytes[i], "memcpy/%dKiB", kibibytes[i]);
}
