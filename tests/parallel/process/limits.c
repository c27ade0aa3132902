/* Hosts in which OpenMP's runtime would fail to make a thread, and end the process. */
#include <sys/resource.h>

#include "process.h"

enum { CONTENDERS = 8, ROUNDS = 12 };

/* Under whatever variables the test sets. */
void results(void)
{
    quern_context *context = make_team((quern_config){0});
    for (int i = 0; i < 100; i++)
        REQUIRE(real_job_is_right(context) && real_job_is_right(NULL));
    quern_context_destroy(context);
}

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    REQUIRE(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    REQUIRE(setrlimit(resource, &limit) == 0);
}

void whole_team(void)
{
    quern_context *context = make_team((quern_config){0});
    pid_t workers[MOST_THREADS];
    await_workers(context, TEAM - 1, workers);
    quern_context_destroy(context);
}

/* Under a stack size of 512 MB. */
void address_limit(void)
{
    set_soft_limit(RLIMIT_AS, (rlim_t)2 << 30);
    whole_team();
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* The lowest RLIMIT_NPROC under which this user can add a thread. */
static int count_users_threads(void)
{
    int enough = 1 << 22;
    for (int too_few = 0; enough - too_few > 1;) {
        int middle = too_few + (enough - too_few) / 2;
        set_soft_limit(RLIMIT_NPROC, (rlim_t)middle);
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_nothing, NULL) == 0 && !pthread_join(thread, NULL))
            enough = middle;
        else
            too_few = middle;
    }
    set_soft_limit(RLIMIT_NPROC, RLIM_INFINITY);
    return enough;
}

/* Closes its output when it is ready, and starts its team when its input closes. */
void contend(void)
{
    quern_context *context = make_team((quern_config){0});
    drop_root(getppid());
    set_soft_limit(RLIMIT_NPROC, (rlim_t)get_number("PROCESS_LIMIT"));
    char byte = 0;
    REQUIRE(close(STDOUT_FILENO) == 0 && read(STDIN_FILENO, &byte, 1) == 0);
    for (int i = 0; i < 3; i++)
        REQUIRE(real_job_is_right(context));
    quern_context_destroy(context);
    _exit(EXIT_SUCCESS);
}

static void run_contenders(bool as_new_programs)
{
    int ready[2];
    int go[2];
    REQUIRE(pipe(ready) == 0 && pipe(go) == 0);
    pid_t children[CONTENDERS];
    for (int i = 0; i < CONTENDERS; i++) {
        if ((children[i] = fork()) != 0)
            continue;
        REQUIRE(dup2(go[0], STDIN_FILENO) >= 0 && dup2(ready[1], STDOUT_FILENO) >= 0);
        REQUIRE(!close(go[1]) && !close(ready[1]));
        if (as_new_programs)
            become("contend");
        contend();
    }
    char byte = 0;
    REQUIRE(!close(ready[1]) && read(ready[0], &byte, 1) == 0);
    REQUIRE(!close(ready[0]) && !close(go[0]) && !close(go[1]));
    for (int i = 0; i < CONTENDERS; i++)
        require_success(children[i]);
}

/* There is room for any one team, and not for all. */
void process_limit(void)
{
    int in_use = count_users_threads();
    for (int round = 0; round < ROUNDS; round++) {
        set_number("PROCESS_LIMIT", in_use + CONTENDERS + 2 * TEAM + round);
        run_contenders(round % 2);
    }
}
