/* A batch of files to one array. The headers settle where each result lies; then every thread
 * decodes one file at a time into a buffer of its own, and preprocesses it from there. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "decoding.h"

struct batch {
    quern_context *context;
    size_t count;
    const quern_file *files;
    const quern_region *given; /* may be NULL */
    const quern_preset *preset;
    quern_decode_params params;
    quern_file_info *infos;
    quern_placement *placements; /* may be NULL */
    quern_file_info failure;     /* of the call as a whole */

    /* For each file. The images are at full size, and have no data. */
    quern_tensor *images, *dsts;
    quern_box *boxes;
    quern_region *regions;

    atomic_size_t next;
};

struct buffer {
    void *data;
    size_t bytes;
};

/* Whether libquern's call went well. If not, `info` takes the cause, less the call's own index. */
static bool passed(quern_status status, quern_file_info *info)
{
    if (status == QUERN_OK)
        return true;
    const char *cause = quern_last_error(), *colon = strstr(cause, ": ");
    return quern_file_failed(info, status, "%s",
                             quern_last_error_index() >= 0 && colon ? colon + 2 : cause);
}

static size_t dense_bytes(const quern_tensor *tensor)
{
    static const size_t sizes[] = {
        [QUERN_U8] = 1,   [QUERN_I8] = 1,  [QUERN_U16] = 2, [QUERN_I16] = 2, [QUERN_F16] = 2,
        [QUERN_BF16] = 2, [QUERN_F32] = 4, [QUERN_I32] = 4, [QUERN_F64] = 8, [QUERN_I64] = 8};
    return sizes[tensor->dtype] * (size_t)(tensor->n * tensor->c * tensor->h * tensor->w);
}

/* ---- Arranging ---- */

static bool open_batch(struct batch *batch, const quern_decode_params *params)
{
    quern_file_info *failure = &batch->failure;
    if (!batch->preset || (batch->count > 0 && (!batch->files || !batch->infos)))
        return quern_file_failed(failure, QUERN_INVALID_ARGUMENT, "preset, files or infos is NULL");
    batch->params = params ? *params : (quern_decode_params){0};
    if (batch->preset->params.composite && batch->params.mode == QUERN_DECODE_RGB)
        batch->params.mode = QUERN_DECODE_KEEP_ALPHA;
    size_t entries = batch->count > 0 ? batch->count : 1;
    batch->images = calloc(entries, sizeof *batch->images);
    batch->dsts = calloc(entries, sizeof *batch->dsts);
    batch->boxes = calloc(entries, sizeof *batch->boxes);
    batch->regions = calloc(entries, sizeof *batch->regions);
    if (!batch->images || !batch->dsts || !batch->boxes || !batch->regions)
        return quern_file_failed(failure, QUERN_OUT_OF_MEMORY, "out of memory for %zu files",
                                 batch->count);
    /* An empty batch tells a fault of the preset's from one of a file's. */
    return quern_check_decode_params(&batch->params, failure) &&
           passed(quern_preset_arrange(batch->preset, 0, NULL, NULL, NULL, NULL, NULL, NULL),
                  failure);
}

static quern_status close_batch(struct batch *batch)
{
    for (size_t i = 0; batch->failure.status && batch->infos && i < batch->count; i++)
        batch->infos[i] = batch->failure;
    free(batch->images);
    free(batch->dsts);
    free(batch->boxes);
    free(batch->regions);
    return batch->failure.status;
}

static void read_header(void *argument, int64_t index)
{
    struct batch *batch = argument;
    quern_file_info *info = &batch->infos[index];
    if (quern_decode_header(&batch->files[index], &batch->params, info) != QUERN_OK)
        return;
    quern_tensor *image = &batch->images[index];
    *image = info->image;
    image->h = info->h;
    image->w = info->w;
    if (batch->given)
        batch->boxes[index] = batch->given[index].box;
    /* A size rule may refuse this one image. */
    passed(
        quern_preset_arrange(batch->preset, 1, image, &batch->boxes[index], NULL, NULL, NULL, NULL),
        info);
}

/* A copy of a picture that is there already cannot change the size that the batch shares.
 * Returns whether there is any. */
static bool stand_in_for_failures(struct batch *batch)
{
    /* For a batch without one sound picture. Its box overrides any of the preset's. */
    quern_tensor smallest = {.n = 1, .h = 1, .w = 1};
    quern_box box = {.right = 1, .bottom = 1};
    int64_t fewest = INT64_MAX;
    for (size_t i = 0; i < batch->count; i++) {
        const quern_tensor *image = &batch->images[i];
        if (batch->infos[i].status == QUERN_OK && image->h * image->w < fewest) {
            fewest = image->h * image->w;
            smallest = *image;
            box = batch->boxes[i];
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->infos[i].status != QUERN_OK) {
            batch->images[i] = smallest;
            batch->boxes[i] = box;
        }
    }
    return fewest < INT64_MAX;
}

static bool arrange(struct batch *batch, void *data, quern_shape *shape)
{
    quern_preset preset = *batch->preset;
    bool by_side = preset.rule == QUERN_SIZE_SHORT_SIDE || preset.rule == QUERN_SIZE_LONG_SIDE;
    /* The square that stands in for want of a sound picture need not fit a given size, so it only
     * tries the rule's numbers. */
    if (!stand_in_for_failures(batch) && by_side && preset.size.h) {
        preset.size = (quern_size){0};
        if (!passed(quern_preset_arrange(&preset, batch->count, batch->images, batch->boxes, NULL,
                                         NULL, NULL, NULL),
                    &batch->failure))
            return false;
        preset.size = batch->preset->size;
        preset.rule = QUERN_SIZE_FIXED;
    }
    return passed(quern_preset_arrange(&preset, batch->count, batch->images, batch->boxes, data,
                                       batch->dsts, batch->regions, shape),
                  &batch->failure);
}

quern_status quern_files_shape(size_t count, const quern_file *files, const quern_region *regions,
                               const quern_preset *preset, const quern_decode_params *params,
                               quern_shape *shape, quern_file_info *infos)
{
    struct batch batch = {
        .count = count, .files = files, .given = regions, .preset = preset, .infos = infos};
    if (open_batch(&batch, params)) {
        for (size_t i = 0; i < count; i++)
            read_header(&batch, (int64_t)i);
        arrange(&batch, NULL, shape);
    }
    return close_batch(&batch);
}

/* ---- Decoding ---- */

static bool has_box(const quern_box *box)
{
    return box->left != 0 || box->top != 0 || box->right != 0 || box->bottom != 0;
}

/* A reduced picture goes where the full one would, so its region is spelled out first. */
static bool choose_scale(const struct batch *batch, size_t index, quern_region *region,
                         quern_decode_params *params)
{
    const quern_preprocess_params *preprocess = &batch->preset->params;
    bool wanted = params->reduce_to_output || params->min_h || params->min_w;
    if (!wanted || batch->infos[index].format != QUERN_FILE_JPEG || has_box(&region->box) ||
        has_box(&preprocess->resize.box) || preprocess->resize.scale_h != 0 ||
        preprocess->resize.scale_w != 0) {
        params->min_h = params->min_w = 0;
        return true;
    }
    quern_plan *plan = NULL;
    quern_placement place;
    quern_status status =
        quern_plan_preprocess(batch->context, &batch->images[index], &batch->dsts[index], region,
                              preprocess, &place, &plan);
    if (!passed(status, &batch->infos[index]))
        return false;
    quern_plan_destroy(plan);
    *region = (quern_region){.top = place.top, .left = place.left, .h = place.h, .w = place.w};
    if (params->reduce_to_output) {
        params->min_h = place.h > params->min_h ? place.h : params->min_h;
        params->min_w = place.w > params->min_w ? place.w : params->min_w;
    }
    return true;
}

static bool reserve(struct buffer *buffer, size_t bytes, quern_file_info *info)
{
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes <= buffer->bytes)
        return true;
    free(buffer->data);
    *buffer = (struct buffer){0};
    bool is_large = bytes >= 4 * (size_t)HUGE_PAGE;
    if (posix_memalign(&buffer->data, is_large ? HUGE_PAGE : 64, bytes) != 0)
        return quern_file_failed(info, QUERN_OUT_OF_MEMORY, "out of memory: %zu bytes for pixels",
                                 bytes);
    /* In small pages, a large photograph takes nearly as long to fault in as to decode. */
    if (is_large)
        madvise(buffer->data, bytes, MADV_HUGEPAGE);
    buffer->bytes = bytes;
    return true;
}

/* The caller's placing, or else the preset's. libquern gets all that the caller set, to check. */
static quern_region region_of(const struct batch *batch, size_t index)
{
    quern_region region = batch->regions[index];
    if (!batch->given)
        return region;
    const quern_region *given = &batch->given[index];
    memcpy(region.reserved, given->reserved, sizeof region.reserved);
    return given->top || given->left || given->h || given->w ? *given : region;
}

static bool preprocess_file(const struct batch *batch, size_t index, struct buffer *buffer,
                            quern_placement *placement)
{
    const quern_file *file = &batch->files[index];
    quern_file_info *info = &batch->infos[index];
    quern_region region = region_of(batch, index);
    quern_decode_params params = batch->params;
    if (info->status != QUERN_OK || !choose_scale(batch, index, &region, &params))
        return false;
    bool may_differ = params.min_h || params.min_w || info->reduction > 1;
    if (may_differ && quern_decode_header(file, &params, info) != QUERN_OK)
        return false;
    quern_tensor image = info->image;
    if (!reserve(buffer, dense_bytes(&image), info))
        return false;
    image.data = buffer->data;
    return quern_decode(file, &params, &image, info) == QUERN_OK &&
           passed(quern_preprocess_batch(batch->context, 1, &image, &batch->dsts[index], &region,
                                         &batch->preset->params, placement),
                  info);
}

/* One task for each thread, which keeps its buffer from file to file. */
static void preprocess_files(void *argument, int64_t task)
{
    (void)task;
    struct batch *batch = argument;
    struct buffer buffer = {0};
    for (size_t i = 0; (i = batch->next++) < batch->count;) {
        const quern_tensor *dst = &batch->dsts[i];
        quern_placement placement;
        if (!preprocess_file(batch, i, &buffer, &placement)) {
            memset(dst->data, 0, dense_bytes(dst));
            placement = (quern_placement){.h = dst->h, .w = dst->w};
        }
        if (batch->placements)
            batch->placements[i] = placement;
    }
    free(buffer.data);
}

static bool check_room(struct batch *batch, const void *data, int64_t bytes)
{
    quern_shape shape;
    if (!arrange(batch, NULL, &shape))
        return false;
    if (bytes < shape.bytes)
        return quern_file_failed(&batch->failure, QUERN_INVALID_ARGUMENT,
                                 "bytes is %" PRId64 "; this batch needs %" PRId64, bytes,
                                 shape.bytes);
    quern_tensor element = {.dtype = batch->dsts->dtype, .n = 1, .c = 1, .h = 1, .w = 1};
    return batch->count == 0 || (data && (uintptr_t)data % dense_bytes(&element) == 0) ||
           quern_file_failed(&batch->failure, QUERN_INVALID_ARGUMENT,
                             "data is NULL, or not aligned to its dtype");
}

/* A batch of no images fails only for what would fail every file. */
static bool check_params(struct batch *batch)
{
    quern_tensor empty = batch->dsts[0];
    empty.n = 0;
    return batch->count == 0 ||
           passed(quern_preprocess(batch->context, 0, NULL, &empty, &batch->preset->params, NULL),
                  &batch->failure);
}

quern_status quern_preprocess_files(quern_context *context, size_t count, const quern_file *files,
                                    const quern_region *regions, const quern_preset *preset,
                                    const quern_decode_params *params, void *data, int64_t bytes,
                                    quern_placement *placements, quern_file_info *infos)
{
    struct batch batch = {
        context, count, files, regions, preset, .infos = infos, .placements = placements};
    quern_file_info *failure = &batch.failure;
    quern_config config = {0};
    if (open_batch(&batch, params) && passed(quern_context_config(context, &config), failure) &&
        passed(quern_parallel_for(context, (int64_t)count, read_header, &batch), failure) &&
        check_room(&batch, data, bytes) && arrange(&batch, data, NULL) && check_params(&batch)) {
        int64_t tasks = (int64_t)count < config.threads ? (int64_t)count : config.threads;
        passed(quern_parallel_for(context, tasks, preprocess_files, &batch), failure);
    }
    return close_batch(&batch);
}
