/* A source's pictures, read and decoded by tasks on the context's team. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/read_picture.h"
#include "job/source.h"

/* The caller frees the data in either case. `can_repeat` tells a plain file from a pipe. */
static bool load(struct source *source, int64_t input, quern_file *bytes, bool *can_repeat,
                 struct problem *problem)
{
    struct saved_input *saved = source->saved[input];
    if (saved) {
        *bytes = saved->bytes;
        *problem = saved->problem;
        saved->bytes.data = NULL;
        return !problem->text[0];
    }
    FILE *file = source->only_file ? source->only_file : fopen(input_of(source->job, input), "rb");
    if (!file)
        return PROBLEM(problem, "%s", strerror(errno));
    bool ok = read_picture_bytes(file, bytes, problem);
    *can_repeat = fseek(file, 0, SEEK_SET) == 0;
    if (file != source->only_file)
        (void)fclose(file);
    return ok;
}

void survey_picture(void *argument, int64_t input)
{
    struct source *source = argument;
    const struct job *job = source->job;
    struct saved_input loaded = {0};
    bool can_repeat = true;
    quern_file_info info;
    if (load(source, input, &loaded.bytes, &can_repeat, &loaded.problem) &&
        read_picture_header(&loaded.bytes, &job->decoding, &info, &loaded.problem)) {
        pthread_mutex_lock(&source->lock);
        job->operation.survey(job->operation.settings, &info.image);
        pthread_mutex_unlock(&source->lock);
    }
    source->saved[input] = can_repeat ? NULL : malloc(sizeof loaded);
    if (source->saved[input])
        *source->saved[input] = loaded;
    else
        free((void *)loaded.bytes.data);
}

static bool choose_scale(const struct source *source, const quern_tensor *src,
                         quern_decode_params *params, struct problem *problem)
{
    const struct operation *operation = &source->job->operation;
    quern_size size = {0};
    if (operation->resized_size(operation->settings, source->context, src, &size) != QUERN_OK)
        return library_problem(problem);
    params->min_h = size.h;
    params->min_w = size.w;
    return true;
}

/* All that can be refused is refused on the header, before the pixels are paid for. */
static bool decode(struct source *source, const quern_file *bytes, size_t slot)
{
    const struct job *job = source->job;
    quern_tensor *src = &source->round.srcs[slot], picture = {0};
    struct item *item = &source->round.items[slot];
    quern_decode_params params = job->decoding;
    quern_file_info info;
    if (!read_picture_header(bytes, &params, &info, &item->problem))
        return false;
    *src = info.image;
    item->full_size = (quern_size){info.h, info.w};
    item->lost_bits = info.bits == 16 && src->dtype != QUERN_U16;
    item->lost_alpha = info.channels % 2 == 0 && src->c % 2 != 0;
    bool ok = describe_result(job, src, &source->round.dsts[slot], &item->problem) &&
              (!job->scaled_decoding || choose_scale(source, src, &params, &item->problem)) &&
              decode_picture(bytes, &params, &picture, &item->problem);
    src->data = source->pixels[slot] = picture.data;
    src->h = picture.h;
    src->w = picture.w;
    return ok;
}

static bool read_into_slot(struct source *source, int64_t input, size_t slot)
{
    struct item *item = &source->round.items[slot];
    *item = (struct item){.first = input};
    quern_file bytes = {0};
    bool can_repeat = false;
    bool ok =
        load(source, input, &bytes, &can_repeat, &item->problem) && decode(source, &bytes, slot);
    free((void *)bytes.data);
    return ok;
}

static bool round_is_full(const struct source *source)
{
    int64_t count = (int64_t)source->round.count, threads = source->threads;
    /* Ending on a multiple of the threads keeps them all busy when pictures are alike. */
    return source->done == source->total || count == threads * PICTURES_PER_THREAD ||
           count * source->job->results_per_image >= MAX_ROUND_RESULTS ||
           (source->bytes >= threads * BYTES_PER_THREAD && count % threads == 0);
}

/* Only decoding tells when the round is full, so each task takes pictures until then. */
void decode_pictures(void *argument, int64_t task)
{
    (void)task;
    struct source *source = argument;
    struct round *round = &source->round;
    pthread_mutex_lock(&source->lock);
    while (!round_is_full(source)) {
        size_t slot = round->count++;
        int64_t input = source->done++;
        pthread_mutex_unlock(&source->lock);
        bool ok = read_into_slot(source, input, slot);
        pthread_mutex_lock(&source->lock);
        if (ok)
            source->bytes += tensor_bytes(&round->srcs[slot]) + tensor_bytes(&round->dsts[slot]);
    }
    pthread_mutex_unlock(&source->lock);
}
