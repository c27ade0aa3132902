/* What the scheduler costs, as ratios. The two sides of each take turns within one case, so that
 * both meet the same load, and the `ratio` column is the median over the turns. */
#include <stdlib.h>
#include <unistd.h>

#include "crew.h"

enum { TURNS = 41 };

/* As a grain size: half of the job, so that it is always split, and only once. */
enum { HALF = -1 };

static const double TURN_SECONDS = 0.005;

/* A planned bilinear resize of one square RGB image to 7/8 of its side. */
struct job {
    quern_context *context;
    quern_plan *plan;
    quern_tensor src, dst;
};

static struct job make_job(int side, quern_config config)
{
    struct job job = {.src = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, side, side),
                      .dst = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, side * 7 / 8, side * 7 / 8)};
    if (config.grain_size == HALF)
        config.grain_size = bench_elements(&job.dst) / 2;
    bench_check(quern_context_create(&config, &job.context));
    bench_check(quern_plan_resize(job.context, &job.src, &job.dst, NULL, &job.plan));
    return job;
}

static void end_job(struct job *job)
{
    quern_plan_destroy(job->plan);
    quern_context_destroy(job->context);
    free(job->src.data);
    free(job->dst.data);
}

static void run_job(void *argument, int thread)
{
    const struct job *job = (const struct job *)argument + thread;
    bench_check(quern_plan_run(job->plan, 1, job->src.data, job->dst.data));
}

/* Runs a second, back to back. */
static double busy_rate(struct job *job)
{
    return rate_of(run_job, job, 0, TURN_SECONDS);
}

/* The same, for a lone run that finds the team asleep. */
static double idle_rate(struct job *job)
{
    run_job(job, 0);
    usleep(2000);
    double began = now();
    run_job(job, 0);
    return 1 / (now() - began);
}

struct contest {
    const char *name;
    quern_config config;
    double (*rate)(struct job *job);
    bool against_two_jobs; /* side by side, and not against one */
    int sides[8];
};

struct entry {
    const struct contest *contest;
    int side;
};

static void run_contest(bench_state *state, const void *argument)
{
    const struct entry *entry = argument;
    const struct contest *contest = entry->contest;
    const quern_config alone = {.threads = 1};
    struct job job = make_job(entry->side, contest->config);
    struct job rivals[2] = {make_job(entry->side, alone), make_job(entry->side, alone)};
    struct crew *crew = contest->against_two_jobs ? crew_start(job.context) : NULL;
    /* On the very same bytes, since where a small tensor lies can change its time by a tenth. */
    struct job rival = {.plan = rivals[0].plan, .src = job.src, .dst = job.dst};
    double ratios[TURNS] = {0};
    double microseconds[TURNS] = {0};
    while (bench_running(state)) {
        for (int turn = 0; turn < TURNS; turn++) {
            double rate =
                crew ? crew_rate(crew, run_job, rivals, TURN_SECONDS) : contest->rate(&rival);
            ratios[turn] = contest->rate(&job) / (crew ? 2 * rate : rate);
            microseconds[turn] = 1e6 / rate;
        }
    }
    bench_report(state, "ratio", median(ratios, TURNS));
    bench_report(state, "one_thread_us", median(microseconds, TURNS));
    if (crew)
        crew_end(crew);
    end_job(&job);
    end_job(&rivals[0]);
    end_job(&rivals[1]);
}

BENCH_CASES(overhead)
{
    static const struct contest contests[] = {
        {"two-threads-over-two-jobs",
         {.threads = 2, .pinning = QUERN_PIN_COMPACT},
         busy_rate,
         true,
         {256, 512, 1024}},
        {"below-a-grain-on-64-threads", {.threads = 64}, busy_rate, false, {8, 32}},
        {"two-threads-busy", {.threads = 2}, busy_rate, false, {32, 64, 96, 128, 192, 256, 512}},
        {"two-threads-idle", {.threads = 2}, idle_rate, false, {64, 128, 256, 384, 512, 1024}},
        {"always-split-busy",
         {.threads = 2, .grain_size = HALF},
         busy_rate,
         false,
         {32, 64, 96, 128, 192}},
        {"always-split-idle",
         {.threads = 2, .grain_size = HALF},
         idle_rate,
         false,
         {64, 128, 256, 384, 512}},
    };
    static struct entry entries[COUNT_OF(contests)][COUNT_OF(contests[0].sides)];
    quern_host host;
    bench_check(quern_context_host(NULL, &host));
    for (size_t i = 0; i < COUNT_OF(contests) && host.cores > 1; i++) {
        for (int j = 0; contests[i].sides[j]; j++) {
            entries[i][j] = (struct entry){&contests[i], contests[i].sides[j]};
            bench_add(run_contest, &entries[i][j], "overhead/%s/%d", contests[i].name,
                      contests[i].sides[j]);
        }
    }
}
