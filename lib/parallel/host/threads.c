#include "parallel/host/threads.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc has gettid() only from 2.30. */
pid_t quern_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* 0 after the last, and where there is no /proc. */
static pid_t next_thread(DIR *list)
{
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        if (entry->d_name[0] != '.')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    }
    return 0;
}

/* False if the thread has ended, or a sandbox forbids asking. */
static bool get_priority(pid_t thread, struct priority *priority)
{
    errno = 0;
    priority->nice = getpriority(PRIO_PROCESS, (id_t)thread);
    priority->policy = sched_getscheduler(thread) & ~SCHED_RESET_ON_FORK;
    sched_getparam(thread, &priority->realtime);
    return !errno;
}

/* A nice value counts for more than SCHED_BATCH, and any other policy for more than both. */
static int distance_from_default(const struct priority *priority)
{
    bool timeshared = priority->policy == SCHED_OTHER || priority->policy == SCHED_BATCH;
    return (timeshared ? 0 : 100) + 2 * abs(priority->nice) + (priority->policy == SCHED_BATCH);
}

static void keep_nearer(struct priority *nearest, pid_t thread)
{
    struct priority other;
    if (get_priority(thread, &other) &&
        distance_from_default(&other) < distance_from_default(nearest))
        *nearest = other;
}

bool quern_priority_of_process(struct priority *priority)
{
    struct priority own;
    if (!get_priority(0, &own))
        own = (struct priority){.policy = SCHED_OTHER};
    *priority = own;
    /* The main thread usually settles it, and saves listing the others. */
    keep_nearer(priority, getpid());
    DIR *list = distance_from_default(priority) ? opendir("/proc/self/task") : NULL;
    for (pid_t thread; distance_from_default(priority) && (thread = next_thread(list));)
        keep_nearer(priority, thread);
    if (list)
        closedir(list);
    return own.nice <= priority->nice &&
           (own.policy != SCHED_IDLE || priority->policy == SCHED_IDLE);
}

void quern_priority_set(const struct priority *priority)
{
    sched_setscheduler(0, priority->policy, &priority->realtime);
    setpriority(PRIO_PROCESS, 0, priority->nice);
}

int quern_threads_within(const struct cpu_set *set)
{
    DIR *list = opendir("/proc/self/task");
    if (!list)
        return 1;
    int count = 0;
    struct cpu_set all = *set;
    for (pid_t thread; (thread = next_thread(list)); count++) {
        struct cpu_set affinity;
        quern_affinity_get(thread, &affinity);
        quern_cpus_unite(&all, &affinity);
    }
    closedir(list);
    return quern_cpus_equal(&all, set) ? count : 0;
}
