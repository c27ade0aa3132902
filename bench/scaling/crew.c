#include "crew.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "pages.h"

struct hand {
    struct crew *crew;
    pthread_t thread;
    int cpu; /* negative for any */
    double rate;
};

struct crew {
    int threads;
    pthread_barrier_t barrier;
    task_fn *task; /* NULL ends the threads */
    void *argument;
    struct hand hands[];
};

static void pin(int cpu)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    if (!set)
        err(EXIT_FAILURE, "a set of CPUs");
    CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
    CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
    if (sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set) != 0)
        warn("cannot pin a thread to CPU %d", cpu);
    CPU_FREE(set);
}

static void *serve(void *argument)
{
    struct hand *hand = argument;
    struct crew *crew = hand->crew;
    if (hand->cpu >= 0)
        pin(hand->cpu);
    for (;;) {
        pthread_barrier_wait(&crew->barrier);
        if (!crew->task)
            return NULL;
        crew->task(crew->argument, (int)(hand - crew->hands));
        pthread_barrier_wait(&crew->barrier);
    }
}

struct crew *crew_start(const quern_context *context)
{
    quern_config config;
    quern_host host;
    bench_check(quern_context_config(context, &config));
    bench_check(quern_context_host(context, &host));
    struct crew *crew = zeroed(1, sizeof *crew + (size_t)config.threads * sizeof(struct hand));
    crew->threads = config.threads;
    pthread_barrier_init(&crew->barrier, NULL, (unsigned)crew->threads + 1);
    for (int i = 0; i < crew->threads; i++) {
        quern_cpu cpu;
        bench_check(quern_context_thread_cpu(context, i, &cpu));
        crew->hands[i] = (struct hand){.crew = crew, .cpu = host.pretend ? -1 : cpu.number};
        if (pthread_create(&crew->hands[i].thread, NULL, serve, &crew->hands[i]) != 0)
            errx(EXIT_FAILURE, "cannot start thread %d of %d", i + 1, crew->threads);
    }
    return crew;
}

int crew_threads(const struct crew *crew)
{
    return crew->threads;
}

void crew_run(struct crew *crew, task_fn *task, void *argument)
{
    crew->task = task;
    crew->argument = argument;
    pthread_barrier_wait(&crew->barrier);
    if (task)
        pthread_barrier_wait(&crew->barrier);
}

struct turn {
    struct hand *hands;
    task_fn *task;
    void *argument;
    double seconds;
    atomic_int timing; /* threads that have no rate yet */
};

static void take_turn(void *argument, int thread)
{
    struct turn *turn = argument;
    turn->hands[thread].rate = rate_of(turn->task, turn->argument, thread, turn->seconds);
    /* The load stays on until the last thread has its rate. */
    for (turn->timing--; turn->timing;)
        turn->task(turn->argument, thread);
}

double crew_rate(struct crew *crew, task_fn *task, void *argument, double seconds)
{
    crew_run(crew, take_turn, &(struct turn){crew->hands, task, argument, seconds, crew->threads});
    double sum = 0;
    for (int i = 0; i < crew->threads; i++)
        sum += crew->hands[i].rate;
    return sum / crew->threads;
}

void crew_end(struct crew *crew)
{
    crew_run(crew, NULL, NULL);
    for (int i = 0; i < crew->threads; i++)
        pthread_join(crew->hands[i].thread, NULL);
    pthread_barrier_destroy(&crew->barrier);
    free(crew);
}
