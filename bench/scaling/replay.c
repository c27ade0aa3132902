/* Times a call's serial part and its balance on more cores than the host has. The linker sends
 * quern_pool_run through here, where one thread plays every rank: it takes ranges as the pool's
 * threads do, really runs them, and keeps a clock for each rank.
 * Cases are named predict/SERIES/CORES. */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "parallel/parallel_for.h"
#include "timing.h"
#include "workload.h"

struct rank {
    struct loop_local local;
    double clock;
    int emptied; /* initial ranges, from its own on */
};

/* Of one call, in seconds. */
struct replay {
    double serial;  /* outside its loops */
    double work;    /* of all the ranks */
    double longest; /* of the rank that ends last */
    int threads;
};

static struct {
    struct replay *replay; /* NULL leaves the loops to the real pool */
    struct span scratch;   /* of all the ranks; kept, so that later calls find its pages there */
} stage;

static void give_scratch(struct rank *ranks, const struct loop *loop)
{
    int64_t lines = loop->scratch_bytes / LINE + 1;
    if (stage.scratch.lines < lines * loop->threads) {
        if (stage.scratch.data)
            span_unmap(stage.scratch);
        stage.scratch = span_map(lines * loop->threads * LINE);
        span_fill(stage.scratch);
    }
    for (int i = 0; i < loop->threads; i++)
        ranks[i].local.scratch = stage.scratch.data + i * lines * LINE;
}

static void fill_ranges(struct shared_range *ranges, const struct loop *loop)
{
    struct steps initial = {0};
    for (int i = 0; i < loop->threads; i++) {
        initial =
            (struct steps){initial.end, initial_range_end(loop, i, loop->threads, initial.end)};
        quern_range_fill(&ranges[i], initial);
    }
}

static int earliest(const struct rank *ranks, int threads)
{
    int first = 0;
    for (int i = 1; i < threads; i++)
        first = ranks[i].clock < ranks[first].clock ? i : first;
    return first;
}

/* Runs a rank's next range: of its own, or else of its neighbours'. False if none is left. */
static bool advance(struct rank *rank, int index, struct shared_range *ranges,
                    const struct loop *loop)
{
    struct steps steps;
    while (!quern_range_take(&ranges[(index + rank->emptied) % loop->threads], !rank->emptied,
                             loop->least, &steps)) {
        if (++rank->emptied == loop->threads)
            return false;
    }
    /* On a core of its own, the rank would still have its scratch in the cache. */
    for (int64_t i = 0; i < loop->scratch_bytes; i += LINE)
        (void)((const volatile uint8_t *)rank->local.scratch)[i];
    double began = now();
    loop->body(loop->argument, steps, &rank->local);
    rank->clock += now() - began;
    return true;
}

static void replay_loop(const struct loop *loop, struct replay *replay)
{
    struct rank *ranks = zeroed((size_t)loop->threads, sizeof *ranks);
    struct span ranges = span_map(loop->threads * (int64_t)sizeof(struct shared_range));
    give_scratch(ranks, loop);
    fill_ranges((struct shared_range *)ranges.data, loop);
    for (bool more = true; more;) {
        int next = earliest(ranks, loop->threads);
        more = advance(&ranks[next], next, (struct shared_range *)ranges.data, loop);
    }
    double longest = 0;
    for (int i = 0; i < loop->threads; i++) {
        replay->work += ranks[i].clock;
        longest = fmax(longest, ranks[i].clock);
    }
    replay->longest += longest;
    replay->threads = loop->threads > replay->threads ? loop->threads : replay->threads;
    span_unmap(ranges);
    free(ranks);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
__typeof__(quern_pool_run) __real_quern_pool_run, __wrap_quern_pool_run;

void __wrap_quern_pool_run(struct pool *pool, const struct loop *loop, void *scratch)
{
    if (!stage.replay) {
        __real_quern_pool_run(pool, loop, scratch);
        return;
    }
    double began = now();
    replay_loop(loop, stage.replay);
    stage.replay->serial -= now() - began;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static double seconds_of(struct call *call)
{
    double began = now();
    call_run(call, 0);
    return now() - began;
}

static struct replay replay_call(struct call *call)
{
    struct replay replay = {0};
    stage.replay = &replay;
    double seconds = seconds_of(call);
    stage.replay = NULL;
    replay.serial += seconds;
    if (!replay.threads)
        errx(EXIT_FAILURE, "%s never reached the pool", call->workload->series->name);
    return replay;
}

struct pretence {
    const struct series *series;
    int cores;
};

/* The call on one thread and its replay take turns, and the best of each counts. */
static void run_replays(bench_state *state, const void *argument)
{
    const struct pretence *pretence = argument;
    struct workload workload = workload_make(pretence->series, pretence->cores);
    struct call alone = call_make(&workload, (quern_config){.threads = 1});
    struct call shared = call_make(&workload, (quern_config){.threads = pretence->cores});
    span_fill(workload.src);
    span_fill(workload.dst);
    double alone_seconds = seconds_of(&alone);
    struct replay best = replay_call(&shared);
    while (bench_running(state)) {
        alone_seconds = fmin(alone_seconds, seconds_of(&alone));
        struct replay replay = replay_call(&shared);
        if (replay.serial + replay.longest < best.serial + best.longest)
            best = replay;
    }
    bench_report(state, "one_thread_us", alone_seconds * 1e6);
    bench_report(state, "serial_us", best.serial * 1e6);
    bench_report(state, "work_us", best.work * 1e6);
    bench_report(state, "longest_us", best.longest * 1e6);
    bench_report(state, "threads_used", best.threads);
    bench_report(state, "bytes", workload_bytes(&workload));
    call_end(&shared);
    call_end(&alone);
    workload_end(&workload);
}

BENCH_CASES(replay)
{
    /* Any host that can predict can also measure two cores, which checks the prediction. */
    static const int cores[] = {2, 32, 64, 128};
    for (const struct series *series = all_series; series->name; series++) {
        for (size_t i = 0; series->predicted && i < COUNT_OF(cores); i++) {
            struct pretence *pretence = zeroed(1, sizeof *pretence); /* the case keeps it */
            *pretence = (struct pretence){series, cores[i]};
            bench_add(run_replays, pretence, "predict/%s/%d", series->name, cores[i]);
        }
    }
}
