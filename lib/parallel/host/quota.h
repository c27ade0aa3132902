/* The CPU time and the threads that the system allows the process. */
#ifndef QUERN_PARALLEL_HOST_QUOTA_H
#define QUERN_PARALLEL_HOST_QUOTA_H

#include <stdint.h>

/* In thousandths of a CPU, rounded up: the tightest limit of cgroup v1 or v2 on this process's
 * group or any above it, or 0 if there is none. `root` is put before every path: "" for the host.
 */
int64_t quern_cpu_quota(const char *root);

/* How many more threads the process's resource limits, its cgroups and the kernel leave room for,
 * at least. 0 under a limit on memory, of which a thread's stack and heap take an unknown part. */
int64_t quern_spare_threads(const char *root);

#endif
