#include "job/source.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "cli/report.h"
#include "formats/picture.h"
#include "job/workers.h"

/* A round ends at either limit. Its bytes are those of sources and results together. */
enum { PICTURES_PER_THREAD = 16, BYTES_PER_THREAD = 32 << 20 };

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
    const struct operands *inputs = &source->job->inputs;
    bool ok = true;
    for (int i = 0; i < inputs->count; i++) {
        struct stat file;
        if (stat(inputs->words[i], &file) != 0)
            ok = FAILED("%s: %s", inputs->words[i], strerror(errno));
        else if (S_ISDIR(file.st_mode))
            ok = FAILED("%s: this is a folder; name the files in it", inputs->words[i]);
        else
            source->ids[i] = (struct file_id){file.st_dev, file.st_ino};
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

bool source_open(struct source *source, const struct job *job, int threads)
{
    if (threads > MAX_ROUND_IMAGES / PICTURES_PER_THREAD)
        threads = MAX_ROUND_IMAGES / PICTURES_PER_THREAD;
    size_t capacity = (size_t)threads * PICTURES_PER_THREAD;
    *source = (struct source){
        .job = job,
        .threads = threads,
        .total = job->inputs.count,
        .round.srcs = calloc(capacity, sizeof(quern_tensor)),
        .round.dsts = calloc(capacity, sizeof(quern_tensor)),
        .problems = calloc(capacity, sizeof(struct problem)),
        .ids = calloc((size_t)job->inputs.count, sizeof(struct file_id)),
    };
    if (!source->round.srcs || !source->round.dsts || !source->problems || !source->ids)
        return FAILED("out of memory");
    return find_inputs(source) && (job->inputs.count > 1 || open_only_file(source));
}

static bool describe(const struct job *job, quern_tensor *src, quern_tensor *dst,
                     struct problem *problem)
{
    if (job->operation.describe(job->operation.settings, src, dst) != QUERN_OK)
        return PROBLEM(problem, "%s", quern_last_error());
    const quern_tensor *larger = tensor_bytes(dst) > tensor_bytes(src) ? dst : src;
    return fits_in_memory(tensor_bytes(larger)) ||
           PROBLEM(problem,
                   "too large for this machine's memory: %s of %" PRId64 " x %" PRId64
                   " pixels and %" PRId64 " channels",
                   larger == dst ? "a result" : "an image", larger->w, larger->h, larger->c);
}

static bool read_tensor_round(struct source *source, struct problem *problem)
{
    struct round *round = &source->round;
    quern_tensor *src = round->srcs, *dst = round->dsts;
    *src = source->npy.tensor;
    src->n = 1;
    if (tensor_bytes(src) == 0)
        return PROBLEM(problem, "its images are empty: a height, width or channel count is 0");
    if (!describe(source->job, src, dst, problem))
        return false;
    int64_t image_bytes = tensor_bytes(src) + tensor_bytes(dst),
            left = source->total - round->first;
    int64_t most = (int64_t)source->threads * BYTES_PER_THREAD / image_bytes + 1;
    most = most < MAX_ROUND_IMAGES ? most : MAX_ROUND_IMAGES;
    round->count = 1;
    round->images = src->n = dst->n = most < left ? most : left;
    if (!place_tensors(&source->tensor_data, src, 1))
        return PROBLEM(problem, "it cannot be read in");
    return read_npy_images(source->only_file, &source->npy, round->first, src->n, src->data,
                           problem);
}

static bool read_picture_file(struct source *source, size_t slot)
{
    struct round *round = &source->round;
    struct problem *problem = &source->problems[slot];
    FILE *file = source->only_file;
    if (!file)
        file = fopen(input_of(source->job, round->first + (int64_t)slot), "rb");
    if (!file)
        return PROBLEM(problem, "%s", strerror(errno));
    bool ok = read_picture(file, source->job->max_pixels, &round->srcs[slot], problem);
    if (file != source->only_file)
        (void)fclose(file);
    return ok && describe(source->job, &round->srcs[slot], &round->dsts[slot], problem);
}

struct decoders {
    struct source *source;
    pthread_mutex_t lock; /* over `bytes` and the round's count */
    int64_t bytes;
};

static bool round_is_full(const struct source *source, int64_t bytes)
{
    int64_t count = (int64_t)source->round.count, threads = source->threads;
    /* Ending on a multiple of the threads keeps them all busy when pictures are alike. */
    return source->round.first + count == source->total || count == threads * PICTURES_PER_THREAD ||
           (bytes >= threads * BYTES_PER_THREAD && count % threads == 0);
}

static void *decode_pictures(void *shared)
{
    struct decoders *decoders = shared;
    struct round *round = &decoders->source->round;
    pthread_mutex_lock(&decoders->lock);
    while (!round_is_full(decoders->source, decoders->bytes)) {
        size_t slot = round->count++;
        pthread_mutex_unlock(&decoders->lock);
        bool ok = read_picture_file(decoders->source, slot);
        pthread_mutex_lock(&decoders->lock);
        if (ok)
            decoders->bytes += tensor_bytes(&round->srcs[slot]) + tensor_bytes(&round->dsts[slot]);
    }
    pthread_mutex_unlock(&decoders->lock);
    return NULL;
}

static void free_pictures(struct source *source)
{
    for (size_t i = 0; !source->is_tensor && i < source->round.count; i++) {
        free(source->round.srcs[i].data);
        source->round.srcs[i].data = NULL;
    }
    source->round.count = 0;
}

bool source_read(struct source *source)
{
    struct round *round = &source->round;
    free_pictures(source);
    round->first += round->images;
    if (source->is_tensor) {
        return read_tensor_round(source, source->problems) ||
               FAILED("%s: %s", input_of(source->job, 0), source->problems->text);
    }
    struct decoders decoders = {source, PTHREAD_MUTEX_INITIALIZER, 0};
    run_workers(source->threads, source->total - round->first, decode_pictures, &decoders);
    round->images = (int64_t)round->count;
    bool ok = true;
    for (int64_t i = 0; i < round->images; i++) {
        if (source->problems[i].text[0])
            ok =
                FAILED("%s: %s", input_of(source->job, round->first + i), source->problems[i].text);
    }
    return ok;
}

void source_close(struct source *source)
{
    free_pictures(source);
    if (source->only_file)
        (void)fclose(source->only_file);
    free(source->round.srcs);
    free(source->round.dsts);
    free(source->problems);
    free(source->ids);
    free(source->tensor_data.data);
}
