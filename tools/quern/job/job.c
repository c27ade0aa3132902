#include "job/job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/clock.h"
#include "cli/report.h"
#include "job/file_list.h"
#include "job/memory.h"
#include "job/sink.h"
#include "job/source.h"

/* 16384 x 16384: more than any camera gives, and under a gigabyte once decoded. */
enum { DEFAULT_MAX_PIXELS = 1 << 28 };

static const double PROGRESS_DELAY = 0.5, PROGRESS_PERIOD = 0.1; /* seconds */

struct run {
    const struct job *job;
    quern_context *context;
    quern_config config;
    struct source source;
    struct sink sink;
    struct buffer results, reordered;
    double reading, computing, writing; /* seconds */
    double bytes, output_elements;
};

void parse_job(struct job *job, struct usage usage, int argc, char **argv)
{
    const struct flag flags[] = {
        {"output", "OUT", "a .npy file, a folder for PNGs, or one .png file", read_text,
         &job->output, .letter = 'o'},
        {"files-from", "LIST", "take the inputs from a file, one a line; - is standard input",
         read_text, .target = &job->input_list},
        {"threads", "N", "default: QUERN_NUM_THREADS, or else every core", read_int32,
         .target = &job->threads},
        {"max-pixels", "N", "refuse larger pictures (default 268435456)", read_positive,
         .target = &job->max_pixels},
        {"stats", NULL, "print the instruction set, the threads and the throughput", read_on,
         .target = &job->stats},
        {"repeat", "N", "for --stats, time the fastest of N runs of the operation", read_positive,
         .target = &job->repeat},
        {0},
    };
    usage.tables[MAX_FLAG_TABLES - 1] = flags;
    job->inputs = parse_flags(&usage, argc, argv);
    if (job->inputs.count > 0 && job->input_list)
        usage_error(argv[0], "give either input files or --files-from, not both");
    if (job->inputs.count == 0 && !job->input_list)
        usage_error(argv[0], "no input file is given");
    if (!job->output)
        usage_error(argv[0], "no output is given: add -o OUT");
    if (!job->max_pixels)
        job->max_pixels = DEFAULT_MAX_PIXELS;
}

quern_tensor image_of(const quern_tensor *tensors, size_t count, int64_t index)
{
    if (count > 1)
        return tensors[index];
    quern_tensor image = tensors[0];
    image.n = 1;
    image.data = (uint8_t *)image.data + index * tensor_bytes(&image);
    return image;
}

/* The library's message counts images within a call, so the file is found by trying each alone. */
static bool blame(const struct run *run, const struct round *round)
{
    const struct operation *operation = &run->job->operation;
    struct problem problem;
    (void)PROBLEM(&problem, "%s", quern_last_error());
    for (size_t i = 0; i < round->count; i++) {
        struct round alone = {round->first + (int64_t)i, round->srcs[i].n, 1, &round->srcs[i],
                              &round->dsts[i]};
        if (operation->run(operation->settings, run->context, &alone) != QUERN_OK) {
            const char *cause = quern_last_error(), *word_end = cause + strcspn(cause, " ");
            if (strncmp(word_end, " 0: ", 4) == 0)
                cause = word_end + 4;
            return FAILED("%s: %s", input_of(run->job, alone.first), cause);
        }
    }
    return FAILED("%s", problem.text);
}

static bool compute(struct run *run, const struct round *round)
{
    const struct operation *operation = &run->job->operation;
    if (!place_tensors(&run->results, round->dsts, round->count))
        return false;
    double fastest = INFINITY;
    for (int64_t i = 0; i == 0 || i < run->job->repeat; i++) {
        double start = seconds_now();
        if (operation->run(operation->settings, run->context, round) != QUERN_OK)
            return blame(run, round);
        fastest = fmin(fastest, seconds_now() - start);
    }
    run->computing += fastest;
    for (size_t i = 0; i < round->count; i++) {
        double bytes = (double)tensor_bytes(&round->dsts[i]);
        run->bytes += bytes + (double)tensor_bytes(&round->srcs[i]);
        run->output_elements += bytes / (double)dtype_bytes(round->dsts[i].dtype);
    }
    if (operation->after)
        operation->after(operation->settings, round);
    return true;
}

/* Resizing keeps its source's layout, and unfolding by a kernel of one pixel changes it. */
static bool reorder(struct run *run, struct round *round, quern_layout layout)
{
    if (round->dsts[0].layout == layout)
        return true;
    uint8_t *results = round->dsts[0].data;
    if (!place_tensors(&run->reordered, round->dsts, round->count))
        return false;
    for (size_t i = 0; i < round->count; i++) {
        quern_tensor result = round->dsts[i];
        result.data = results;
        results += tensor_bytes(&result);
        round->dsts[i].layout = layout;
        if (!succeeded(quern_unfold(run->context, &result, &round->dsts[i], NULL)))
            return false;
    }
    return true;
}

static bool run_round(struct run *run)
{
    struct round *round = &run->source.round;
    double start = seconds_now();
    bool ok = source_read(&run->source);
    run->reading += seconds_now() - start;
    if (!ok || !compute(run, round))
        return false;
    start = seconds_now();
    ok = reorder(run, round, run->sink.layout) && sink_write(&run->sink, round);
    run->writing += seconds_now() - start;
    return ok;
}

static bool run_rounds(struct run *run)
{
    double next_progress = seconds_now() + PROGRESS_DELAY;
    const struct round *round = &run->source.round;
    for (;;) {
        if (!run_round(run))
            return false;
        int64_t done = round->first + round->images;
        if (done == run->source.total)
            return true;
        if (seconds_now() >= next_progress) {
            show_progress(done, run->source.total);
            next_progress = seconds_now() + PROGRESS_PERIOD;
        }
    }
}

static void print_stats(const struct run *run)
{
    (void)printf("instruction set  %s\n", name_of(isa_names, (int)run->config.isa));
    (void)printf("threads          %d\n", run->config.threads);
    (void)printf("images           %" PRId64 "\n", run->source.total);
    (void)printf("time             %.3f ms in the library, %.1f ms reading, %.1f ms writing\n",
                 run->computing * 1e3, run->reading * 1e3, run->writing * 1e3);
    (void)printf("throughput       %.0f images/s, %.0f million output elements/s, %.2f GB/s in "
                 "and out\n",
                 (double)run->source.total / run->computing,
                 run->output_elements / run->computing * 1e-6, run->bytes / run->computing * 1e-9);
}

static bool run_on_inputs(const struct job *job)
{
    struct run run = {.job = job};
    /* Signals come first, as every later thread must inherit their mask. */
    bool ok =
        discard_staging_on_signals() &&
        succeeded(quern_context_create(&(quern_config){.threads = job->threads}, &run.context)) &&
        succeeded(quern_context_config(run.context, &run.config)) &&
        source_open(&run.source, job, run.config.threads) && sink_open(&run.sink, &run.source) &&
        run_rounds(&run) && sink_commit(&run.sink);
    clear_progress();
    if (ok && job->stats)
        print_stats(&run);
    sink_close(&run.sink);
    source_close(&run.source);
    free(run.results.data);
    free(run.reordered.data);
    quern_context_destroy(run.context);
    return ok;
}

int run_job(struct job *job)
{
    bool ok =
        (!job->input_list || read_file_list(job->input_list, &job->inputs)) && run_on_inputs(job);
    if (job->input_list)
        free_file_list(&job->inputs);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
