#include "job/job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/clock.h"
#include "cli/report.h"
#include "job/memory.h"
#include "job/sink.h"
#include "job/source.h"

static const double PROGRESS_DELAY = 0.5, PROGRESS_PERIOD = 0.1; /* seconds */

struct run {
    const struct job *job;
    quern_context *context;
    quern_config config;
    struct source source;
    struct sink sink;
    struct buffer results, reordered;
    int64_t skipped;
    bool warned_of_bits, warned_of_alpha;
    double reading, computing, writing; /* seconds */
    double bytes, output_elements;
};

quern_tensor image_of(const quern_tensor *tensor, int64_t index)
{
    quern_tensor image = *tensor;
    image.n = 1;
    image.data = (uint8_t *)image.data + index * tensor_bytes(&image);
    return image;
}

/* The table has a line for each image. `result` is the sink's index, unless there is a problem. */
static void print_manifest_line(const struct run *run, const struct item *item, int64_t result)
{
    clear_progress();
    print_path_field(input_of(run->job, item->first));
    (void)putchar('\t');
    if (!item->problem.text[0] && run->sink.is_tensor)
        (void)printf("%" PRId64, result);
    else if (!item->problem.text[0])
        print_path_field(run->sink.names[result]);
    (void)putchar('\t');
    print_field(item->problem.text);
    (void)putchar('\n');
}

/* Takes the pictures that have a problem out of the round, or fails for them. */
static bool drop_failed(struct run *run, struct round *round)
{
    bool may_skip = run->job->skip_bad && !run->source.is_tensor;
    size_t kept = 0;
    for (size_t i = 0; i < round->count; i++) {
        const struct item *item = &round->items[i];
        if (!item->problem.text[0]) {
            round->srcs[kept] = round->srcs[i];
            round->dsts[kept] = round->dsts[i];
            round->items[kept++] = *item;
            continue;
        }
        report("%s%s: %s", may_skip ? "skipping " : "", input_of(run->job, item->first),
               item->problem.text);
        if (may_skip && run->job->manifest)
            print_manifest_line(run, item, 0);
    }
    size_t failed = round->count - kept;
    run->skipped += (int64_t)failed;
    round->count = kept;
    return failed == 0 || may_skip;
}

/* One warning of each kind serves a job. */
static void warn_of_losses(struct run *run, const struct round *round)
{
    for (const struct item *item = round->items; item < round->items + round->count; item++) {
        if (item->lost_bits && !run->warned_of_bits)
            report("warning: %s has 16 bits a sample, and only the high 8 are read; --keep-format "
                   "keeps them all",
                   input_of(run->job, item->first));
        if (item->lost_alpha && !run->warned_of_alpha)
            report("warning: %s has transparency, which is dropped; %s--keep-alpha keeps it",
                   input_of(run->job, item->first),
                   run->job->operation.resized_size ? "--background fills it, and " : "");
        run->warned_of_bits |= item->lost_bits;
        run->warned_of_alpha |= item->lost_alpha;
    }
}

/* Without --skip-bad the first refusal ends the job, and the others would only repeat it. */
static bool check_results(struct run *run, struct round *round)
{
    for (size_t i = 0; i < round->count; i++) {
        if (!sink_takes(&run->sink, &round->dsts[i], &round->items[i].problem) &&
            !run->job->skip_bad)
            break;
    }
    return drop_failed(run, round);
}

/* After the round as a whole has failed: a call for each tensor finds all that are at fault. */
static bool run_without_culprits(struct run *run, struct round *round)
{
    const struct operation *operation = &run->job->operation;
    for (size_t i = 0; i < round->count; i++) {
        struct round alone = {1, &round->srcs[i], &round->dsts[i], &round->items[i]};
        if (operation->run(operation->settings, run->context, &alone) == QUERN_OK)
            continue;
        library_problem(&alone.items->problem);
        if (!run->job->skip_bad)
            break;
    }
    return drop_failed(run, round) &&
           (round->count == 0 ||
            succeeded(operation->run(operation->settings, run->context, round)));
}

static bool compute(struct run *run, struct round *round)
{
    const struct operation *operation = &run->job->operation;
    if (!place_tensors(&run->results, round->dsts, round->count))
        return false;
    double fastest = INFINITY;
    for (int64_t i = 0; i == 0 || i < run->job->repeat; i++) {
        double start = seconds_now();
        if (operation->run(operation->settings, run->context, round) != QUERN_OK &&
            !run_without_culprits(run, round))
            return false;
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
    for (size_t i = 0; i < round->count; i++) {
        quern_tensor *dst = &round->dsts[i], reordered = *dst;
        if (dst->layout == layout)
            continue;
        reordered.layout = layout;
        if (!place_tensors(&run->reordered, &reordered, 1) ||
            !succeeded(quern_unfold(run->context, dst, &reordered, NULL)))
            return false;
        memcpy(dst->data, reordered.data, (size_t)tensor_bytes(dst));
        dst->layout = layout;
    }
    return true;
}

static void print_manifest(const struct run *run, const struct round *round)
{
    int64_t row = run->sink.rows;
    for (size_t i = 0; i < round->count; i++) {
        const quern_tensor *dst = &round->dsts[i];
        int64_t first_name = round->items[i].first * run->job->results_per_image;
        for (int64_t k = 0; k < dst->n; k++) {
            print_manifest_line(run, &round->items[i], run->sink.is_tensor ? row : first_name + k);
            row += run->job->gives_rows ? dst->h : 1;
        }
    }
}

static bool run_round(struct run *run)
{
    struct round *round = &run->source.round;
    double start = seconds_now();
    bool ok = source_read(&run->source);
    run->reading += seconds_now() - start;
    if (!ok || !drop_failed(run, round) || !check_results(run, round))
        return false;
    if (round->count == 0)
        return true;
    if (!compute(run, round))
        return false;
    warn_of_losses(run, round);
    if (run->job->manifest)
        print_manifest(run, round);
    start = seconds_now();
    ok = reorder(run, round, run->sink.layout) && sink_write(&run->sink, round);
    run->writing += seconds_now() - start;
    return ok;
}

static bool run_rounds(struct run *run)
{
    const struct source *source = &run->source;
    double start = seconds_now(), next_progress = start + PROGRESS_DELAY;
    if (run->job->manifest)
        (void)puts("file\tresult\tproblem");
    if (run->job->operation.survey)
        source_survey(&run->source);
    double rounds_start = seconds_now();
    run->reading += rounds_start - start;
    do {
        if (!run_round(run))
            return false;
        if (source->done < source->total && seconds_now() >= next_progress) {
            show_progress(source->done, source->total, seconds_now() - rounds_start);
            next_progress = seconds_now() + PROGRESS_PERIOD;
        }
    } while (source->done < source->total);
    return run->skipped == 0 || run->skipped < source->total ||
           FAILED("every input was skipped, so nothing is written");
}

static void print_stats(const struct run *run)
{
    int64_t images = run->source.total - run->skipped;
    double percent = (run->reading + run->computing + run->writing) / 100;
    (void)printf("instruction set  %s\n", name_of(isa_names, (int)run->config.isa));
    (void)printf("threads          %d\n", run->config.threads);
    (void)printf("images           %" PRId64 "\n", images);
    (void)printf("time             %.3f ms in the library, %.1f ms reading, %.1f ms writing\n",
                 run->computing * 1e3, run->reading * 1e3, run->writing * 1e3);
    (void)printf("share            %.0f%% in the library, %.0f%% reading and decoding, %.0f%% "
                 "encoding and writing\n",
                 run->computing / percent, run->reading / percent, run->writing / percent);
    (void)printf("throughput       %.0f images/s, %.0f million output elements/s, %.2f GB/s in "
                 "and out\n",
                 (double)images / run->computing, run->output_elements / run->computing * 1e-6,
                 run->bytes / run->computing * 1e-9);
}

static bool run_on_inputs(const struct job *job)
{
    struct run run = {.job = job};
    /* Signals come first, as every later thread must inherit their mask. */
    bool ok =
        discard_staging_on_signals() &&
        succeeded(quern_context_create(&(quern_config){.threads = job->threads}, &run.context)) &&
        succeeded(quern_context_config(run.context, &run.config)) &&
        source_open(&run.source, job, run.context, run.config.threads) &&
        sink_open(&run.sink, &run.source) && run_rounds(&run) && sink_commit(&run.sink);
    clear_progress();
    if (ok && run.skipped > 0)
        report("skipped %" PRId64 " of %" PRId64 " files", run.skipped, run.source.total);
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
    bool ok = !job->input_list || add_listed_inputs(&job->inputs, job->input_list, job->recursive);
    for (int i = 0; ok && i < job->operands.count; i++)
        ok = add_input(&job->inputs, job->operands.words[i], job->recursive);
    ok = ok && run_on_inputs(job);
    free_file_list(&job->inputs);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
