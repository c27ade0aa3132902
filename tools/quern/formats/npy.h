/* NumPy's .npy files, versions 1 to 3, as batches of images. */
#ifndef QUERN_TOOL_NPY_H
#define QUERN_TOOL_NPY_H

#include <quern/quern.h>

#include "formats/problem.h"

struct npy {
    int rank;         /* in the file: 2, 3 or 4 */
    int64_t shape[4]; /* in the layout's order, with 1 for an axis that the file lacks */
    bool fortran_order, foreign_endian;
    int64_t data_offset;
    quern_tensor tensor; /* the whole batch, without data */
};

/* Guesses from the first byte and puts it back, so that pipes work. */
bool starts_as_npy(FILE *file);

/* Refuses a file that is shorter than its header says, unless it is a pipe. */
bool read_npy_header(FILE *file, quern_layout layout, struct npy *npy, struct problem *problem);

/* Reads `count` images into `data`, dense and in this machine's byte order. Calls go through the
 * file from image 0 on. */
bool read_npy_images(FILE *file, const struct npy *npy, int64_t first, int64_t count, void *data,
                     struct problem *problem);

/* Every shape whose bytes can be counted fits, and the data that follows is aligned. */
enum { NPY_HEADER_BYTES = 128 };

/* Of the tensor's four axes, or of a matrix of n x w. Sets errno on failure. */
bool write_npy_header(FILE *file, const quern_tensor *tensor, bool as_matrix);

int64_t dtype_bytes(quern_dtype dtype);
/* Of a dense tensor; INT64_MAX if that overflows. */
int64_t tensor_bytes(const quern_tensor *tensor);

#endif
