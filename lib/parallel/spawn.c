#include "parallel/spawn.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "parallel/host/quota.h"
#include "parallel/host/threads.h"
#include "parallel/wait.h"

/* A limit is near unless it leaves room for this many teams, which other processes may be starting
 * at the same moment, and for this many more threads. */
enum { SPARE_TEAMS = 64, SPARE_THREADS = 1024 };

static const int64_t LONGEST_EXIT_NS = 100000000;

struct group {
    region_fn *body;
    void *argument;
    atomic_uint threads; /* that run the body; 0 until that is decided */
};

struct thread {
    struct group *group;
    int index;
    pid_t id;
    pthread_t handle;
};

static void *run_if_kept(void *argument)
{
    struct thread *thread = argument;
    struct group *group = thread->group;
    thread->id = quern_thread_id();
    quern_sleep_while(&group->threads, 0);
    int threads = (int)atomic_load(&group->threads);
    if (thread->index < threads)
        group->body(group->argument, thread->index, threads);
    return NULL;
}

/* Gives how many there are, with the caller. */
static int make_threads(struct group *group, struct thread *list, int wanted)
{
    int made = 1;
    for (; made < wanted; made++) {
        list[made] = (struct thread){.group = group, .index = made};
        if (pthread_create(&list[made].handle, NULL, run_if_kept, &list[made]) != 0)
            break;
    }
    return made;
}

/* A thread counts against the limits for a moment after it has been joined. */
static void join_threads(const struct thread *list, int begin, int end)
{
    int64_t deadline_ns = quern_now_ns() + LONGEST_EXIT_NS;
    for (int i = begin; i < end; i++) {
        pthread_join(list[i].handle, NULL);
        while (syscall(SYS_tgkill, getpid(), list[i].id, 0) == 0 && quern_now_ns() < deadline_ns)
            sched_yield();
    }
}

/* The POSIX threads are made even for a region, to find the limits that cannot be read. */
void quern_spawn(int threads, bool prefers_openmp, region_fn *body, void *argument)
{
    struct group group = {.body = body, .argument = argument};
    struct thread list[MAX_CPUS];
    int made = make_threads(&group, list, threads);
    bool openmp = prefers_openmp && made == threads &&
                  quern_spare_threads("") >= SPARE_TEAMS * threads + SPARE_THREADS;
    /* At a limit, half of what is left stays the host's. */
    int kept = made < threads ? 1 + made / 2 : made;
    kept = openmp ? 1 : kept;
    atomic_store(&group.threads, (unsigned)kept);
    quern_wake_all(&group.threads);
    join_threads(list, kept, made);
    if (openmp)
        quern_openmp_region(threads, body, argument);
    else
        body(argument, 0, kept);
    join_threads(list, 1, kept);
}
