#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"

enum { BLOCK_BYTES = 1 << 16 };

static void reverse_each(uint8_t *data, int64_t bytes, int64_t size)
{
    for (uint8_t *element = data; element < data + bytes; element += size) {
        for (int64_t i = 0; i < size / 2; i++) {
            uint8_t byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
    }
}

/* Where in a C-ordered image its element number `index` of Fortran order lies. */
static int64_t c_order_index(const int64_t shape[4], int64_t index)
{
    int64_t outer = index % shape[1], rest = index / shape[1];
    return (outer * shape[2] + rest % shape[2]) * shape[3] + rest / shape[2];
}

/* The batch axis runs fastest, so the file is a series of runs: one element of every image. */
static bool read_fortran(FILE *file, const struct npy *npy, int64_t first, int64_t count,
                         uint8_t *data, struct problem *problem)
{
    int64_t size = dtype_bytes(npy->tensor.dtype), run_bytes = npy->shape[0] * size;
    int64_t runs = npy->shape[1] * npy->shape[2] * npy->shape[3];
    int64_t runs_per_block = BLOCK_BYTES / run_bytes + 1;
    uint8_t *block = malloc((size_t)((runs_per_block - 1) * run_bytes + count * size));
    bool ok = block || PROBLEM(problem, "out of memory");
    for (int64_t start = 0; ok && start < runs; start += runs_per_block) {
        int64_t taken = runs - start < runs_per_block ? runs - start : runs_per_block;
        size_t bytes = (size_t)((taken - 1) * run_bytes + count * size);
        if (fseeko(file, npy->data_offset + start * run_bytes + first * size, SEEK_SET) != 0)
            ok = PROBLEM(problem, "Fortran order needs a file that can seek: %s", strerror(errno));
        else if (fread(block, 1, bytes, file) != bytes)
            ok = PROBLEM(problem, "%s", short_read_cause(file));
        for (int64_t run = 0; ok && run < taken; run++) {
            uint8_t *element = data + c_order_index(npy->shape, start + run) * size;
            for (int64_t i = 0; i < count; i++)
                memcpy(element + i * runs * size, block + run * run_bytes + i * size, (size_t)size);
        }
    }
    free(block);
    return ok;
}

bool read_npy_images(FILE *file, const struct npy *npy, int64_t first, int64_t count, void *data,
                     struct problem *problem)
{
    quern_tensor images = npy->tensor;
    images.n = count;
    int64_t bytes = tensor_bytes(&images);
    if (bytes == 0)
        return true;
    if (npy->fortran_order) {
        if (!read_fortran(file, npy, first, count, data, problem))
            return false;
    } else if (fread(data, 1, (size_t)bytes, file) != (size_t)bytes) {
        return PROBLEM(problem, "%s", short_read_cause(file));
    }
    if (npy->foreign_endian)
        reverse_each(data, bytes, dtype_bytes(npy->tensor.dtype));
    return true;
}
