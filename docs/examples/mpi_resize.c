/* Resizes one large .npy batch of 8-bit NHWC images across MPI ranks:
 *
 *     mpirun -np 4 --map-by slot:PE=8 mpi_resize in.npy HEIGHT WIDTH out.npy
 *     srun --ntasks 4 --cpus-per-task 8 mpi_resize in.npy HEIGHT WIDTH out.npy
 *
 * Each rank reads, resizes and writes its own run of images, a few at a time. Its threads stay on
 * the cores that the launcher gave it, because a context takes its caller's affinity. */
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <quern/quern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 << 20, NPY_PREAMBLE = 10, NPY_HEADER = 128 };
#define NPY_MAGIC "\x93NUMPY\x01"
#define NPY_FIELDS "{'descr': '|u1', 'fortran_order': False, 'shape': ("

struct batch_file {
    const char *name;
    MPI_File file;
    quern_tensor shape;
    MPI_Offset start;
};

static _Noreturn void fail(const char *subject, const char *cause)
{
    fprintf(stderr, "mpi_resize: %s: %s\n", subject, cause);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check_io(const struct batch_file *batch, int error)
{
    char cause[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (error != MPI_SUCCESS && MPI_Error_string(error, cause, &length) == MPI_SUCCESS)
        fail(batch->name, cause);
}

/* MPI counts a short read or write as a success. */
static void transfer(const struct batch_file *batch, MPI_Offset at, void *data, int64_t bytes,
                     int writing)
{
    MPI_Status status;
    int done = 0;
    check_io(batch, writing
                        ? MPI_File_write_at(batch->file, at, data, (int)bytes, MPI_BYTE, &status)
                        : MPI_File_read_at(batch->file, at, data, (int)bytes, MPI_BYTE, &status));
    MPI_Get_count(&status, MPI_BYTE, &done);
    if (done != bytes)
        fail(batch->name, writing ? "could not be written in full" : "is cut short");
}

static int64_t image_bytes(const struct batch_file *batch)
{
    return batch->shape.h * batch->shape.w * batch->shape.c;
}

static void check_shape(const struct batch_file *batch)
{
    const quern_tensor *shape = &batch->shape;
    if (shape->n < 1 || shape->n > INT_MAX || shape->h < 1 || shape->w < 1 || shape->c < 1 ||
        shape->h > INT_MAX / shape->w / shape->c)
        fail(batch->name, "needs from 1 to 2^31 - 1 images, each of from 1 to 2^31 - 1 bytes");
}

static void open_input(struct batch_file *in)
{
    check_io(in,
             MPI_File_open(MPI_COMM_WORLD, in->name, MPI_MODE_RDONLY, MPI_INFO_NULL, &in->file));
    char header[NPY_HEADER + 1] = "";
    transfer(in, 0, header, NPY_HEADER, 0);
    char *text = header + NPY_PREAMBLE + strlen(NPY_FIELDS);
    in->shape = (quern_tensor){.dtype = QUERN_U8, .layout = QUERN_NHWC};
    int64_t *sizes[] = {&in->shape.n, &in->shape.h, &in->shape.w, &in->shape.c};
    for (int i = 0; i < 4; i++)
        *sizes[i] = strtoll(text + strspn(text, ", "), &text, 10);
    if (strcmp(header, NPY_MAGIC) != 0 || *text != ')' ||
        strncmp(header + NPY_PREAMBLE, NPY_FIELDS, strlen(NPY_FIELDS)) != 0)
        fail(in->name, "must be a version 1 .npy of uint8, in C order, with four axes");
    in->start = NPY_PREAMBLE + (uint8_t)header[8] + 256 * (uint8_t)header[9];
    check_shape(in);
}

static void create_output(struct batch_file *out, int rank)
{
    check_shape(out);
    check_io(out, MPI_File_open(MPI_COMM_WORLD, out->name, MPI_MODE_WRONLY | MPI_MODE_CREATE,
                                MPI_INFO_NULL, &out->file));
    check_io(out, MPI_File_set_size(out->file, 0));
    out->start = NPY_HEADER;
    char fields[NPY_HEADER];
    snprintf(fields, sizeof fields, NPY_FIELDS "%d, %d, %d, %d), }", (int)out->shape.n,
             (int)out->shape.h, (int)out->shape.w, (int)out->shape.c);
    char header[2 * NPY_HEADER];
    snprintf(header, sizeof header, NPY_MAGIC "%c%c%c%-*s\n", 0, NPY_HEADER - NPY_PREAMBLE, 0,
             NPY_HEADER - NPY_PREAMBLE - 1, fields);
    if (rank == 0)
        transfer(out, 0, header, NPY_HEADER, 1);
}

static void resize_images(const struct batch_file *in, const struct batch_file *out, int64_t first,
                          int64_t end)
{
    int64_t chunk = 1 + CHUNK_BYTES / (image_bytes(in) + image_bytes(out) + 1);
    void *src = malloc((size_t)(chunk * image_bytes(in)));
    void *dst = malloc((size_t)(chunk * image_bytes(out)));
    if (!src || !dst)
        fail(in->name, "out of memory");
    quern_plan *plan = NULL;
    if (quern_plan_resize(NULL, &in->shape, &out->shape, NULL, &plan) != QUERN_OK)
        fail(in->name, quern_last_error());
    for (int64_t at = first; at < end; at += chunk) {
        int64_t n = end - at < chunk ? end - at : chunk;
        transfer(in, in->start + at * image_bytes(in), src, n * image_bytes(in), 0);
        if (quern_plan_run(plan, n, src, dst) != QUERN_OK)
            fail(in->name, quern_last_error());
        transfer(out, out->start + at * image_bytes(out), dst, n * image_bytes(out), 1);
    }
    quern_plan_destroy(plan);
    free(src);
    free(dst);
}

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided); /* workers never call MPI */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 5)
        fail("usage", "mpi_resize IN.npy HEIGHT WIDTH OUT.npy");
    quern_config config = {0};
    if (quern_context_config(NULL, &config) != QUERN_OK)
        fail("settings", quern_last_error());

    /* The result appears by rename, so that a failed job leaves an earlier one whole. */
    char partial[4096];
    if (snprintf(partial, sizeof partial, "%s.partial", argv[4]) >= (int)sizeof partial)
        fail(argv[4], "the name is too long");
    struct batch_file in = {.name = argv[1]};
    open_input(&in);
    struct batch_file out = {.name = partial, .shape = in.shape};
    out.shape.h = strtoll(argv[2], NULL, 10);
    out.shape.w = strtoll(argv[3], NULL, 10);
    create_output(&out, rank);

    int64_t first = in.shape.n * rank / ranks;
    int64_t end = in.shape.n * (rank + 1) / ranks;
    resize_images(&in, &out, first, end);
    printf("rank %d: %" PRId64 " images, %d threads on CPUs %s\n", rank, end - first,
           config.threads, config.cpus);

    check_io(&in, MPI_File_close(&in.file));
    check_io(&out, MPI_File_close(&out.file));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && rename(partial, argv[4]) != 0)
        fail(argv[4], "could not be replaced");
    MPI_Finalize();
    return 0;
}
