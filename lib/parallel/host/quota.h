/* The CPU time that the process's control groups allow it. */
#ifndef QUERN_PARALLEL_HOST_QUOTA_H
#define QUERN_PARALLEL_HOST_QUOTA_H

#include <stdint.h>

/* In thousandths of a CPU, rounded up: the tightest limit of cgroup v1 or v2 on this process's
 * group or any above it, or 0 if there is none. `root` is put before every path: "" for the host.
 */
int64_t quern_cpu_quota(const char *root);

#endif
