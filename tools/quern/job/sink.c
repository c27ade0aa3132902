#include "job/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

#include "cli/report.h"
#include "formats/picture.h"
#include "job/png_names.h"
#include "job/workers.h"

static bool cannot_write(const struct sink *sink, const char *cause)
{
    return FAILED("%s: cannot write: %s", sink->source->job->output, cause);
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool allocate_names(struct sink *sink, int64_t files)
{
    sink->names = fits_in_memory(files) ? calloc((size_t)files + 1, sizeof *sink->names) : NULL;
    sink->files = sink->names ? (size_t)files : 0;
    return sink->names;
}

static bool name_one_file(struct sink *sink, const char *output)
{
    /* A link's target is replaced, and the link stays. */
    char path[PATH_MAX];
    if (!realpath(output, path)) {
        if (errno != ENOENT)
            return cannot_write(sink, strerror(errno));
        (void)snprintf(path, sizeof path, "%s", output);
    }
    const char *slash = strrchr(path, '/');
    if (!allocate_names(sink, 1))
        return FAILED("out of memory");
    sink->names[0] = strdup(slash ? slash + 1 : path);
    sink->folder = strdup(dirname(path));
    if (!sink->names[0] || !sink->folder)
        return FAILED("out of memory");
    struct stat folder;
    return stat(sink->folder, &folder) == 0 || cannot_write(sink, strerror(errno));
}

static bool name_files(struct sink *sink, const char *output)
{
    if (sink->is_tensor)
        return name_one_file(sink, output);
    if (has_extension(output, ".png") && sink->source->total == 1)
        return name_one_file(sink, output);
    if (has_extension(output, ".png"))
        return FAILED("%s: a PNG holds one image, and there are %" PRId64
                      "; name a folder or a .npy file",
                      output, sink->source->total);
    if (has_extension(output, ".jpg") || has_extension(output, ".jpeg") ||
        has_extension(output, ".npz"))
        return FAILED("%s: the output must be a .npy file, a .png file or a folder", output);
    sink->folder = strdup(output);
    return (sink->folder && allocate_names(sink, sink->source->total) &&
            name_pngs(sink->source, sink->names)) ||
           FAILED("out of memory");
}

/* Finds now what would stop the renaming half way, or lose an original. */
static bool may_replace(const struct sink *sink, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", sink->folder, name);
    struct stat earlier;
    if (stat(path, &earlier) != 0)
        return true;
    if (!S_ISREG(earlier.st_mode))
        return FAILED("%s: cannot write: it exists, and is not a plain file", path);
    return !is_input(sink->source, &earlier) ||
           FAILED("%s: the output would replace an input; choose another with -o", path);
}

bool sink_open(struct sink *sink, const struct source *source)
{
    const struct job *job = source->job;
    *sink = (struct sink){source, .is_tensor = has_extension(job->output, ".npy")};
    sink->layout = sink->is_tensor ? job->output_layout : QUERN_NHWC;
    if (!name_files(sink, job->output))
        return false;
    for (size_t i = 0; i < sink->files; i++) {
        if (!may_replace(sink, sink->names[i]))
            return false;
    }
    return staging_open(sink->folder) || cannot_write(sink, strerror(errno));
}

static bool append_to_npy(struct sink *sink, const struct round *round)
{
    if (!sink->npy) {
        sink->batch = round->dsts[0];
        sink->batch.n = sink->source->total;
        sink->npy = staging_create(sink->names[0]);
        if (!sink->npy || !write_npy_header(sink->npy, &sink->batch))
            return cannot_write(sink, strerror(errno));
    }
    for (size_t i = 0; i < round->count; i++) {
        const quern_tensor *dst = &round->dsts[i];
        if (dst->h != sink->batch.h || dst->w != sink->batch.w)
            return FAILED("%s: its result is %" PRId64 " x %" PRId64 " and the first is %" PRId64
                          " x %" PRId64 "; a .npy batch holds one size",
                          input_of(sink->source->job, round->first + (int64_t)i), dst->w, dst->h,
                          sink->batch.w, sink->batch.h);
        size_t bytes = (size_t)tensor_bytes(dst);
        if (fwrite(dst->data, 1, bytes, sink->npy) != bytes)
            return cannot_write(sink, strerror(errno));
    }
    return true;
}

static bool save_png(const char *name, const quern_tensor *picture, struct problem *problem)
{
    FILE *file = staging_create(name);
    if (!file)
        return PROBLEM(problem, "%s", strerror(errno));
    if (!write_png(file, picture, problem)) {
        (void)fclose(file);
        return false;
    }
    return staging_finish(file, name) || PROBLEM(problem, "%s", strerror(errno));
}

struct encoders {
    const struct sink *sink;
    const struct round *round;
    _Atomic int64_t next;
    atomic_bool failed;
};

static void *encode_pictures(void *shared)
{
    struct encoders *encoders = shared;
    const struct round *round = encoders->round;
    for (int64_t i = 0; !encoders->failed && (i = encoders->next++) < round->images;) {
        quern_tensor picture = image_of(round->dsts, round->count, i);
        struct problem problem;
        if (!save_png(encoders->sink->names[round->first + i], &picture, &problem) &&
            !atomic_exchange(&encoders->failed, true))
            cannot_write(encoders->sink, problem.text);
    }
    return NULL;
}

bool sink_write(struct sink *sink, const struct round *round)
{
    if (sink->is_tensor)
        return append_to_npy(sink, round);
    const quern_tensor *dst = round->dsts;
    if (dst->dtype != QUERN_U8 || dst->c < 1 || dst->c > 4)
        return FAILED("%s: the result is %s with %" PRId64 " channels, and a PNG holds u8 with 1 "
                      "to 4; name a .npy file",
                      sink->source->job->output, name_of(dtype_names, (int)dst->dtype), dst->c);
    struct encoders encoders = {.sink = sink, .round = round};
    run_workers(sink->source->threads, round->images, encode_pictures, &encoders);
    return !encoders.failed;
}

bool sink_commit(struct sink *sink)
{
    FILE *npy = sink->npy;
    sink->npy = NULL;
    return ((!npy || staging_finish(npy, sink->names[0])) &&
            staging_commit(sink->names, sink->files)) ||
           cannot_write(sink, strerror(errno));
}

void sink_close(struct sink *sink)
{
    if (sink->npy)
        (void)fclose(sink->npy);
    staging_discard();
    for (size_t i = 0; i < sink->files; i++)
        free(sink->names[i]);
    free(sink->names);
    free(sink->folder);
}
