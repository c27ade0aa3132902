/* What it costs to bring a second thread to a job, between cores as far apart as the host has. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "crew.h"

enum { TURNS = 41 };

struct meeting {
    pthread_t caller;
    double deadline;
    _Atomic double arrival; /* of the worker; 0 until then */
};

/* The caller holds on to its task, so that the worker gets the other. */
static void meet(void *argument, int64_t index)
{
    (void)index;
    struct meeting *meeting = argument;
    if (!pthread_equal(pthread_self(), meeting->caller) && meeting->arrival == 0)
        meeting->arrival = now();
    while (meeting->arrival == 0 && now() < meeting->deadline)
        continue;
}

/* From the call to the worker's first task, or 20 ms if it does not come. */
static double seconds_to_meet(quern_context *context)
{
    double began = now();
    struct meeting meeting = {.caller = pthread_self(), .deadline = began + 0.02};
    bench_check(quern_parallel_for(context, 2, meet, &meeting));
    return (meeting.arrival == 0 ? meeting.deadline : meeting.arrival) - began;
}

struct rally {
    atomic_int holder;  /* the thread whose move it is; negative at the end */
    double round_trips; /* a second */
};

static void pass_and_wait(void *argument, int thread)
{
    struct rally *rally = argument;
    rally->holder = !thread;
    while (rally->holder == !thread)
        continue;
}

static void play(void *argument, int thread)
{
    struct rally *rally = argument;
    if (thread == 0) {
        rally->round_trips = rate_of(pass_and_wait, rally, 0, 0.001);
        rally->holder = -1;
        return;
    }
    while (rally->holder == 0)
        continue;
    while (rally->holder == 1)
        pass_and_wait(rally, 1);
}

/* For a cache line to go from one core to the other. */
static double seconds_to_transfer(struct crew *crew)
{
    struct rally rally = {0};
    crew_run(crew, play, &rally);
    return 0.5 / rally.round_trips;
}

static void run_waking(bench_state *state, const void *argument)
{
    quern_context *context = NULL;
    bench_check(quern_context_create(argument, &context));
    struct crew *crew = crew_start(context);
    double asleep[TURNS] = {0};
    double spinning[TURNS] = {0};
    double transfer[TURNS] = {0};
    while (bench_running(state)) {
        for (int turn = 0; turn < TURNS; turn++) {
            usleep(2000);
            asleep[turn] = seconds_to_meet(context);
            spinning[turn] = seconds_to_meet(context);
            transfer[turn] = seconds_to_transfer(crew);
        }
    }
    bench_report(state, "asleep_us", median(asleep, TURNS) * 1e6);
    bench_report(state, "spinning_us", median(spinning, TURNS) * 1e6);
    bench_report(state, "transfer_us", median(transfer, TURNS) * 1e6);
    crew_end(crew);
    quern_context_destroy(context);
}

BENCH_CASES(waking)
{
    static const quern_config config = {.threads = 2, .pinning = QUERN_PIN_SPREAD};
    quern_host host;
    bench_check(quern_context_host(NULL, &host));
    if (host.cores > 1)
        bench_add(run_waking, &config, "predict/waking/2");
}
