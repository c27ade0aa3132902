/* Each series and its ceiling, over thread counts and pinning policies. They take turns on the same
 * tensors, and the best turn of each counts. Cases are named SERIES/POLICY/THREADS. */
#include <math.h>

#include "ceiling.h"
#include "workload.h"

/* Many of the kernel's time slices, since callers and workers compete for the CPUs. */
static const double TURN_SECONDS = 0.05;

struct point {
    const struct series *series;
    quern_config config;
};

struct filling {
    struct span span;
    int threads;
};

static void fill_part(void *argument, int thread)
{
    const struct filling *filling = argument;
    span_fill(span_part(filling->span, thread, filling->threads));
}

/* Times a second that the whole workload is done. */
static double workload_rate(struct call *call, struct crew *crew)
{
    if (call->workload->series->growth == CALLERS)
        return crew_rate(crew, call_run, call, TURN_SECONDS);
    return rate_of(call_run, call, 0, TURN_SECONDS);
}

/* Pages are to lie near the threads that use them. */
static void place_pages(struct call *call, struct crew *crew)
{
    crew_run(crew, fill_part, &(struct filling){call->workload->src, crew_threads(crew)});
    /* Until every thread is running, others take its rows. */
    workload_rate(call, crew);
    span_make_untouched(call->workload->dst);
    workload_rate(call, crew);
}

static void run_point(bench_state *state, const void *argument)
{
    const struct point *point = argument;
    struct workload workload = workload_make(point->series, point->config.threads);
    struct call call = call_make(&workload, point->config);
    struct crew *crew = crew_start(call.context);
    place_pages(&call, crew);
    double rate = 0;
    double ceiling = 0;
    while (bench_running(state)) {
        rate = fmax(rate, workload_rate(&call, crew));
        ceiling = fmax(ceiling, ceiling_rate(crew, workload.src, workload.dst));
    }
    bench_report(state, "GB_per_s", rate * workload_bytes(&workload) / 1e9);
    bench_report(state, "ceiling_GB_per_s", ceiling * workload_bytes(&workload) / 1e9);
    crew_end(crew);
    call_end(&call);
    workload_end(&workload);
}

/* Powers of two, all the cores, then all their SMT siblings too; 0 after the last. */
static int next_count(int threads, const quern_host *host)
{
    if (threads < host->cores)
        return 2 * threads < host->cores ? 2 * threads : host->cores;
    return threads < host->cpus ? host->cpus : 0;
}

static void add_series(const struct series *series)
{
    static const char *const policies[] = {
        [QUERN_PIN_NONE] = "none", [QUERN_PIN_COMPACT] = "compact", [QUERN_PIN_SPREAD] = "spread"};
    quern_host host;
    bench_check(quern_context_host(NULL, &host));
    for (quern_pinning pinning = QUERN_PIN_NONE; pinning <= QUERN_PIN_SPREAD; pinning++) {
        for (int threads = 1; threads; threads = next_count(threads, &host)) {
            struct point *point = zeroed(1, sizeof *point); /* the case keeps it */
            *point = (struct point){series, {.threads = threads, .pinning = pinning}};
            bench_add(run_point, point, "%s/%s/%d", series->name, policies[pinning], threads);
        }
    }
}

BENCH_CASES(sweep)
{
    for (const struct series *series = all_series; series->name; series++)
        add_series(series);
}
