#include "job/source.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/report.h"

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int compare_ids(const void *left, const void *right)
{
    const struct file_id *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool is_input(const struct source *source, const struct stat *file)
{
    struct file_id id = {file->st_dev, file->st_ino};
    return bsearch(&id, source->ids, (size_t)source->job->inputs.count, sizeof id, compare_ids);
}

/* Names every missing file at once, and before any work is spent. */
static bool find_inputs(struct source *source)
{
    const struct file_list *inputs = &source->job->inputs;
    bool ok = true;
    for (int64_t i = 0; i < inputs->count; i++) {
        struct stat file;
        if (stat(inputs->paths[i], &file) == 0)
            source->ids[i] = (struct file_id){file.st_dev, file.st_ino};
        else if (!source->job->skip_bad)
            ok = FAILED("%s: %s", inputs->paths[i], strerror(errno));
    }
    qsort(source->ids, (size_t)inputs->count, sizeof *source->ids, compare_ids);
    return ok;
}

static bool open_only_file(struct source *source)
{
    const char *path = input_of(source->job, 0);
    source->only_file = fopen(path, "rb");
    if (!source->only_file)
        return FAILED("%s: %s", path, strerror(errno));
    source->is_tensor = starts_as_npy(source->only_file);
    if (!source->is_tensor)
        return true;
    struct problem problem;
    if (!read_npy_header(source->only_file, source->job->input_layout, &source->npy, &problem))
        return FAILED("%s: %s", path, problem.text);
    source->total = source->npy.tensor.n;
    return true;
}

static size_t round_capacity(const struct source *source)
{
    return (size_t)source->threads * PICTURES_PER_THREAD;
}

bool source_open(struct source *source, const struct job *job, quern_context *context, int threads)
{
    *source = (struct source){
        .job = job,
        .context = context,
        .threads = (int)least(threads, MAX_ROUND_RESULTS / PICTURES_PER_THREAD),
        .total = job->inputs.count,
        .ids = calloc((size_t)job->inputs.count, sizeof(struct file_id)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .saved = calloc((size_t)job->inputs.count, sizeof(struct saved_input *)),
    };
    struct round *round = &source->round;
    round->srcs = calloc(round_capacity(source), sizeof *round->srcs);
    round->dsts = calloc(round_capacity(source), sizeof *round->dsts);
    round->items = calloc(round_capacity(source), sizeof *round->items);
    source->pixels = calloc(round_capacity(source), sizeof(void *));
    if (!round->srcs || !round->dsts || !round->items || !source->pixels || !source->ids ||
        !source->saved)
        return FAILED("out of memory");
    if (!find_inputs(source) || (job->inputs.count == 1 && !open_only_file(source)))
        return false;
    return !job->video_frames || source->is_tensor ||
           FAILED("--video takes one .npy file; 'quern resize PICTURE... --scale-factor 1 -o "
                  "video.npy' makes one");
}

void source_survey(struct source *source)
{
    const struct operation *operation = &source->job->operation;
    if (source->is_tensor)
        operation->survey(operation->settings, &source->npy.tensor);
    else
        (void)quern_parallel_for(source->context, source->total, survey_picture, source);
}

bool describe_result(const struct job *job, quern_tensor *src, quern_tensor *dst,
                     struct problem *problem)
{
    if (job->operation.describe(job->operation.settings, src, dst) != QUERN_OK)
        return library_problem(problem);
    const quern_tensor *larger = tensor_bytes(dst) > tensor_bytes(src) ? dst : src;
    return fits_in_memory(tensor_bytes(larger)) ||
           PROBLEM(problem,
                   "too large for this machine's memory: %s of %" PRId64 " x %" PRId64
                   " pixels and %" PRId64 " channels",
                   larger == dst ? "a result" : "an image", larger->w, larger->h, larger->c);
}

static int64_t images_in_round(const struct source *source, int64_t image_bytes)
{
    const struct job *job = source->job;
    int64_t most = least((int64_t)source->threads * BYTES_PER_THREAD / image_bytes + 1,
                         (MAX_ROUND_RESULTS - 1) / job->results_per_image + 1);
    if (job->video_frames)
        most = ((most - 1) / job->video_frames + 1) * job->video_frames;
    return least(most, source->total - source->done);
}

static bool read_tensor_round(struct source *source, struct item *item)
{
    quern_tensor *src = source->round.srcs, *dst = source->round.dsts;
    struct problem *problem = &item->problem;
    *src = source->npy.tensor;
    src->n = 1;
    *item = (struct item){.first = source->done, .full_size = {src->h, src->w}};
    if (tensor_bytes(src) == 0)
        return PROBLEM(problem, "its images are empty: a height, width or channel count is 0");
    if (!describe_result(source->job, src, dst, problem))
        return false;
    src->n = images_in_round(source, tensor_bytes(src) + tensor_bytes(dst));
    source->done += src->n;
    if (!describe_result(source->job, src, dst, problem))
        return false;
    if (!place_tensors(&source->tensor_data, src, 1))
        return PROBLEM(problem, "it cannot be read in");
    return read_npy_images(source->only_file, &source->npy, item->first, src->n, src->data,
                           problem);
}

static void free_pictures(struct source *source)
{
    for (size_t i = 0; source->pixels && i < round_capacity(source); i++) {
        free(source->pixels[i]);
        source->pixels[i] = NULL;
    }
}

bool source_read(struct source *source)
{
    if (source->is_tensor) {
        source->round.count = 1;
        read_tensor_round(source, source->round.items);
        return true;
    }
    free_pictures(source);
    source->round.count = 0;
    source->bytes = 0;
    int64_t tasks = least(source->threads, source->total - source->done);
    return succeeded(quern_parallel_for(source->context, tasks, decode_pictures, source));
}

void source_close(struct source *source)
{
    free_pictures(source);
    for (int64_t i = 0; source->saved && i < source->job->inputs.count; i++) {
        if (source->saved[i])
            free((void *)source->saved[i]->bytes.data);
        free(source->saved[i]);
    }
    if (source->only_file)
        (void)fclose(source->only_file);
    free(source->round.srcs);
    free(source->round.dsts);
    free(source->round.items);
    free(source->pixels);
    free(source->saved);
    free(source->ids);
    free(source->tensor_data.data);
}
