/* quern tune: threads and pinning first, then the grain on the best of those, and last the winner
 * against the defaults afresh, since the best of many noisy timings is partly luck. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/report.h"
#include "commands.h"
#include "tune/trial.h"
#include "tune/workload.h"

/* 4096 threads make 12 powers of two and two other counts, under three policies. */
enum { MAX_TRIALS = 48, GRAINS = 6 };

/* Its first trial is the one to beat. */
struct stage {
    const char *title;
    int count;
    struct trial trials[MAX_TRIALS];
};

struct tuner {
    struct workload workload;
    int64_t milliseconds; /* of one timing */
    quern_host host;
    quern_config defaults;
};

static void add_trial(struct stage *stage, quern_config config)
{
    if (stage->count < MAX_TRIALS)
        stage->trials[stage->count++].config = config;
}

static void print_stage(const struct stage *stage)
{
    (void)printf("%s\n%8s  %-8s %10s %13s %7s %9s\n", stage->title, "threads", "pinning", "grain",
                 "microseconds", "noise", "speed-up");
    for (const struct trial *trial = stage->trials; trial < stage->trials + stage->count; trial++) {
        char grain[24] = "default";
        if (trial->config.grain_size)
            (void)snprintf(grain, sizeof grain, "%" PRId64, trial->config.grain_size);
        (void)printf("%8d  %-8s %10s %13.2f %6.1f%% %8.2fx\n", trial->config.threads,
                     name_of(pinning_names, (int)trial->config.pinning), grain,
                     trial_median(trial) * 1e6, trial_noise(trial) * 100,
                     trial_median(stage->trials) / trial_median(trial));
    }
    (void)putchar('\n');
    (void)fflush(stdout);
}

/* The trials take turns, so that all of them meet the same load. */
static bool run_stage(const struct tuner *tuner, struct stage *stage)
{
    for (int round = 0; round < TRIAL_ROUNDS; round++) {
        for (struct trial *trial = stage->trials; trial < stage->trials + stage->count; trial++) {
            if (!workload_time(&tuner->workload, &trial->config, (double)tuner->milliseconds / 1000,
                               &trial->seconds[round]))
                return false;
        }
    }
    for (int i = 0; i < stage->count; i++)
        trial_sort(&stage->trials[i]);
    print_stage(stage);
    return true;
}

/* The fastest of those that beat the first, or else the first. */
static const struct trial *winner(const struct stage *stage)
{
    const struct trial *best = stage->trials;
    for (const struct trial *trial = best + 1; trial < stage->trials + stage->count; trial++) {
        if (trial_beats(trial, stage->trials) && trial_median(trial) < trial_median(best))
            best = trial;
    }
    return best;
}

static void add_policies(struct stage *stage, int32_t threads)
{
    quern_pinning last = threads == 1 ? QUERN_PIN_NONE : QUERN_PIN_SPREAD;
    for (quern_pinning pinning = QUERN_PIN_NONE; pinning <= last; pinning++)
        add_trial(stage, (quern_config){.threads = threads, .pinning = pinning});
}

static void plan_teams(const struct tuner *tuner, struct stage *stage)
{
    /* A team beyond the quota can win a short timing, and is then throttled in service. */
    int64_t quota = (tuner->host.quota_millicpus + 999) / 1000;
    int32_t most = quota && quota < tuner->host.cpus ? (int32_t)quota : tuner->host.cpus;
    int32_t cores = tuner->host.cores < most ? tuner->host.cores : most;
    add_trial(stage, tuner->defaults);
    for (int32_t threads = 1; threads < cores; threads *= 2)
        add_policies(stage, threads);
    add_policies(stage, cores);
    if (most > cores)
        add_policies(stage, most);
}

/* From half of the output, the largest grain that still splits it, downwards. */
static void plan_grains(const struct tuner *tuner, quern_config config, struct stage *stage)
{
    const quern_tensor *dst = &tuner->workload.tensors[1];
    add_trial(stage, config);
    config.grain_size = (dst->n * dst->c * dst->h * dst->w + 1) / 2;
    for (int i = 0; i < GRAINS && config.grain_size; i++, config.grain_size /= 4)
        add_trial(stage, config);
}

static void print_advice(const struct stage *last, quern_config config)
{
    if (last->count && winner(last) != last->trials)
        (void)printf("These settings are %.2f times as fast as the defaults.\n",
                     trial_median(last->trials) / trial_median(winner(last)));
    else
        (void)puts("Any gain over the defaults is within the noise: keep them.");
    (void)printf("export QUERN_NUM_THREADS=%" PRId32 "\nexport QUERN_PINNING=%s\n"
                 "export QUERN_GRAIN_SIZE=%" PRId64 "\n",
                 config.threads, name_of(pinning_names, (int)config.pinning), config.grain_size);
}

static bool tune(const struct tuner *tuner)
{
    struct stage teams = {.title = "Threads and pinning; the first row is the default"};
    plan_teams(tuner, &teams);
    if (!run_stage(tuner, &teams))
        return false;
    quern_config best = winner(&teams)->config;

    struct stage grains = {.title = "Grain size, in output elements"};
    plan_grains(tuner, best, &grains);
    if (best.threads > 1) {
        if (!run_stage(tuner, &grains))
            return false;
        best = winner(&grains)->config;
    }

    struct stage last = {.title = "The default and the best, timed again"};
    if (winner(&teams) != teams.trials || best.grain_size) {
        add_trial(&last, tuner->defaults);
        add_trial(&last, best);
        if (!run_stage(tuner, &last))
            return false;
        best = winner(&last)->config;
    }
    print_advice(&last, best);
    return true;
}

static bool read_defaults(struct tuner *tuner)
{
    /* A zero in a trial must mean the default, and not what an earlier tuning left set. */
    unsetenv("QUERN_NUM_THREADS");
    unsetenv("QUERN_PINNING");
    unsetenv("QUERN_GRAIN_SIZE");
    quern_config config;
    if (!succeeded(quern_context_config(NULL, &config)))
        return false;
    tuner->defaults = (quern_config){.threads = config.threads};
    return succeeded(quern_context_host(NULL, &tuner->host));
}

int tune_command(int argc, char **argv)
{
    struct tuner tuner = {.milliseconds = 20};
    const struct flag flags[] = {
        {"milliseconds", "N", "the length of each timing (default 20)", read_positive,
         .target = &tuner.milliseconds},
        {0},
    };
    workload_parse(&tuner.workload, flags, argc, argv);
    bool tuned = read_defaults(&tuner) && workload_open(&tuner.workload) && tune(&tuner);
    workload_close(&tuner.workload);
    return tuned ? EXIT_SUCCESS : EXIT_FAILURE;
}
