#include "job/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

#include "cli/report.h"
#include "job/output_names.h"

enum { DEFAULT_QUALITY = 90 };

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
    sink->written = calloc(sink->files + 1, sizeof *sink->written);
    return sink->names && sink->written;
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

/* Nobody means a folder by such a name. */
static bool names_another_format(const char *output)
{
    static const char *const extensions[] = {".avif", ".bmp", ".gif", ".heic", ".heif",
                                             ".jxl",  ".npz", ".tif", ".tiff"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (has_extension(output, extensions[i]))
            return true;
    }
    return false;
}

/* `named` is the format that the output's own name asks for, if any. */
static bool choose_encoding(struct sink *sink, quern_file_format named)
{
    const struct job *job = sink->source->job;
    struct encoding *encoding = &sink->encoding;
    *encoding = job->encoding;
    if (encoding->format && (sink->is_tensor || (named && named != encoding->format)))
        return FAILED("%s: --format %s goes against this name", job->output,
                      format_extension(encoding->format));
    if (!encoding->format)
        encoding->format = named ? named : QUERN_FILE_PNG;
    if (encoding->lossless && encoding->format == QUERN_FILE_JPEG)
        return FAILED("%s: a JPEG cannot be --lossless; write WebP or PNG", job->output);
    if (encoding->quality && (encoding->format == QUERN_FILE_PNG || encoding->lossless))
        return FAILED("%s: --quality is for JPEG and lossy WebP, which a name such as out.jpg, or "
                      "--format, asks for",
                      job->output);
    encoding->quality = encoding->quality ? encoding->quality : DEFAULT_QUALITY;
    return !job->gives_rows || sink->is_tensor ||
           FAILED("%s: patches are no picture; name a .npy file", job->output);
}

static bool name_files(struct sink *sink, const char *output)
{
    struct stat file;
    bool is_folder = stat(output, &file) == 0 && S_ISDIR(file.st_mode);
    quern_file_format named = is_folder ? QUERN_FILE_UNKNOWN : format_of_name(output);
    int64_t results = 0;
    if (__builtin_mul_overflow(sink->source->total, sink->source->job->results_per_image, &results))
        results = INT64_MAX;
    if (!is_folder && names_another_format(output))
        return FAILED("%s: the output must be a .npy, .png, .jpg or .webp file, or a folder; for a "
                      "folder of this name, end it with /",
                      output);
    if (!is_folder && strcmp(output, "-") == 0)
        return FAILED("-: results do not go to standard output; name a file, or a folder as -/");
    if (!choose_encoding(sink, named))
        return false;
    if (named && results != 1)
        return FAILED("%s: a %s holds one image, and there are %" PRId64
                      "; name a .npy file, or a folder with --format %s",
                      output, format_title(named), results, format_extension(named));
    if (named || sink->is_tensor)
        return name_one_file(sink, output);
    sink->folder = strdup(output);
    return (sink->folder && allocate_names(sink, results) &&
            name_pictures(sink->source, format_extension(sink->encoding.format), results,
                          sink->names)) ||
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

bool sink_takes(const struct sink *sink, const quern_tensor *dst, struct problem *problem)
{
    return sink->is_tensor || format_holds(sink->encoding.format, dst, problem);
}

static bool is_like_the_first(const struct sink *sink, const quern_tensor *dst, const char *input)
{
    const quern_tensor *first = &sink->first;
    if (dst->w != first->w || (dst->h != first->h && !sink->source->job->gives_rows))
        return FAILED("%s: its result is %" PRId64 " x %" PRId64 " and the first is %" PRId64
                      " x %" PRId64 "; a .npy batch holds one size",
                      input, dst->w, dst->h, first->w, first->h);
    if (dst->c != first->c || dst->dtype != first->dtype)
        return FAILED("%s: its result is %s with c = %" PRId64
                      " and the first is %s with c = %" PRId64 "; a .npy batch holds one format",
                      input, name_of(dtype_names, (int)dst->dtype), dst->c,
                      name_of(dtype_names, (int)first->dtype), first->c);
    return true;
}

/* The header comes last, since skipped files and patches leave the length open until then. */
static bool append_to_npy(struct sink *sink, const quern_tensor *dst, const char *input)
{
    if (!sink->npy) {
        sink->first = *dst;
        sink->npy = staging_create(sink->names[0]);
        if (!sink->npy || fseek(sink->npy, NPY_HEADER_BYTES, SEEK_SET) != 0)
            return cannot_write(sink, strerror(errno));
    }
    if (!is_like_the_first(sink, dst, input))
        return false;
    sink->rows += sink->source->job->gives_rows ? dst->n * dst->h : dst->n;
    size_t bytes = (size_t)tensor_bytes(dst);
    return fwrite(dst->data, 1, bytes, sink->npy) == bytes || cannot_write(sink, strerror(errno));
}

static bool finish_npy(struct sink *sink)
{
    quern_tensor array = sink->first;
    array.n = sink->rows;
    if (fseek(sink->npy, 0, SEEK_SET) != 0 ||
        !write_npy_header(sink->npy, &array, sink->source->job->gives_rows))
        return false;
    FILE *npy = sink->npy;
    sink->npy = NULL;
    sink->written[0] = true;
    return staging_finish(npy, sink->names[0]);
}

static bool save_picture(const struct sink *sink, const char *name, const quern_tensor *picture,
                         struct problem *problem)
{
    FILE *file = staging_create(name);
    if (!file)
        return PROBLEM(problem, "%s", strerror(errno));
    if (!write_picture(file, picture, &sink->encoding, problem)) {
        (void)fclose(file);
        return false;
    }
    return staging_finish(file, name) || PROBLEM(problem, "%s", strerror(errno));
}

struct encoders {
    const struct sink *sink;
    const struct round *round;
    atomic_bool failed;
};

/* The destinations of a round all have the same n. */
static void encode_picture(void *argument, int64_t index)
{
    struct encoders *encoders = argument;
    const struct sink *sink = encoders->sink;
    const struct round *round = encoders->round;
    int64_t tensor = index / round->dsts->n, image = index % round->dsts->n;
    int64_t result = round->items[tensor].first * sink->source->job->results_per_image + image;
    quern_tensor picture = image_of(&round->dsts[tensor], image);
    struct problem problem;
    if (encoders->failed)
        return;
    sink->written[result] = save_picture(sink, sink->names[result], &picture, &problem);
    if (!sink->written[result] && !atomic_exchange(&encoders->failed, true))
        cannot_write(sink, problem.text);
}

bool sink_write(struct sink *sink, const struct round *round)
{
    if (sink->is_tensor) {
        bool ok = true;
        for (size_t i = 0; ok && i < round->count; i++)
            ok = append_to_npy(sink, &round->dsts[i],
                               input_of(sink->source->job, round->items[i].first));
        return ok;
    }
    struct encoders encoders = {.sink = sink, .round = round};
    int64_t pictures = (int64_t)round->count * round->dsts->n;
    return succeeded(
               quern_parallel_for(sink->source->context, pictures, encode_picture, &encoders)) &&
           !encoders.failed;
}

bool sink_commit(struct sink *sink)
{
    return ((!sink->npy || finish_npy(sink)) &&
            staging_commit(sink->names, sink->written, sink->files)) ||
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
    free(sink->written);
    free(sink->folder);
}
