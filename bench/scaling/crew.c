#include "crew.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

struct hand {
    struct crew *crew;
    pthread_t thread;
    int cpu; /* negative for any */
};

struct crew {
    int threads;
    pthread_barrier_t barrier;
    void (*task)(void *argument, int thread); /* NULL ends the threads */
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
    struct crew *crew = calloc(1, sizeof *crew + (size_t)config.threads * sizeof(struct hand));
    if (!crew)
        err(EXIT_FAILURE, "a crew");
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

void crew_run(struct crew *crew, void (*task)(void *argument, int thread), void *argument)
{
    crew->task = task;
    crew->argument = argument;
    pthread_barrier_wait(&crew->barrier);
    if (task)
        pthread_barrier_wait(&crew->barrier);
}

void crew_end(struct crew *crew)
{
    crew_run(crew, NULL, NULL);
    for (int i = 0; i < crew->threads; i++)
        pthread_join(crew->hands[i].thread, NULL);
    pthread_barrier_destroy(&crew->barrier);
    free(crew);
}

void *untouched_memory(int64_t bytes)
{
    void *memory =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "%lld bytes", (long long)bytes);
    return memory;
}

void release_memory(void *memory, int64_t bytes)
{
    munmap(memory, (size_t)bytes);
}
