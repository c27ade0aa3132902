/* A .npy header is a magic string, a version, a length, and a Python dictionary such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 4, 5), } */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"

static const char magic[6] = "\x93NUMPY";
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

enum { MAX_HEADER_BYTES = 0xFFFF };

/* NumPy has no bfloat16; ml_dtypes saves one as two bytes of void. */
static const char *const type_codes[] = {
    [QUERN_F32] = "f4", [QUERN_U8] = "u1",  [QUERN_I8] = "i1",   [QUERN_I16] = "i2",
    [QUERN_I32] = "i4", [QUERN_F16] = "f2", [QUERN_BF16] = "V2", [QUERN_U16] = "u2",
    [QUERN_F64] = "f8", [QUERN_I64] = "i8",
};

int64_t dtype_bytes(quern_dtype dtype)
{
    return type_codes[dtype][1] - '0';
}

int64_t tensor_bytes(const quern_tensor *tensor)
{
    int64_t bytes = dtype_bytes(tensor->dtype);
    const int64_t sizes[] = {tensor->w, tensor->h, tensor->c, tensor->n};
    for (int i = 0; i < 4; i++) {
        if (__builtin_mul_overflow(bytes, sizes[i], &bytes))
            return INT64_MAX;
    }
    return bytes;
}

/* Steps over white space, and then over `token` if it comes next. */
static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

enum { MAX_STRING = 32 };

static bool take_string(const char **text, char string[MAX_STRING])
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    char quote = (*text)[-1];
    int length = 0;
    for (; **text != quote; ++*text) {
        if (length == MAX_STRING - 1 || !isprint((unsigned char)**text))
            return false;
        string[length++] = **text;
    }
    string[length] = '\0';
    ++*text;
    return true;
}

/* Counts every axis, and keeps the first four. */
static bool take_shape(const char **text, struct npy *npy)
{
    if (!take(text, "("))
        return false;
    for (npy->rank = 0; !take(text, ")"); npy->rank++) {
        if (!isdigit((unsigned char)**text))
            return false;
        char *end = NULL;
        int64_t size = strtoll(*text, &end, 10); /* saturates, and is then too large */
        if (npy->rank < 4)
            npy->shape[npy->rank] = size;
        *text = end + (*end == 'L'); /* Python 2's long */
        if (!take(text, ",") && **text != ')')
            return false;
    }
    return true;
}

static bool take_boolean(const char **text, bool *value)
{
    *value = take(text, "True");
    return *value || take(text, "False");
}

static bool parse_dictionary(const char *text, struct npy *npy, char descr[MAX_STRING])
{
    bool has_descr = false, has_order = false, has_shape = false;
    if (!take(&text, "{"))
        return false;
    while (!take(&text, "}")) {
        char key[MAX_STRING];
        bool ok = false;
        if (!take_string(&text, key) || !take(&text, ":"))
            return false;
        if (strcmp(key, "descr") == 0)
            ok = has_descr = take_string(&text, descr);
        else if (strcmp(key, "fortran_order") == 0)
            ok = has_order = take_boolean(&text, &npy->fortran_order);
        else if (strcmp(key, "shape") == 0)
            ok = has_shape = take_shape(&text, npy);
        if (!ok || (!take(&text, ",") && *text != '}'))
            return false;
    }
    return has_descr && has_order && has_shape;
}

static bool find_dtype(const char *descr, struct npy *npy, struct problem *problem)
{
    bool has_order = descr[0] && strchr("<>|=", descr[0]);
    npy->foreign_endian = (descr[0] == '<' || descr[0] == '>') && descr[0] != native_order;
    for (quern_dtype dtype = QUERN_F32; dtype <= QUERN_I64; dtype++) {
        if (strcmp(descr + has_order, type_codes[dtype]) == 0) {
            npy->tensor.dtype = dtype;
            return true;
        }
    }
    return PROBLEM(problem,
                   "the dtype is '%s'; it must be uint8, int8, uint16, int16, int32, int64, "
                   "float16, bfloat16, float32 or float64",
                   descr);
}

static bool describe_batch(struct npy *npy, quern_layout layout, struct problem *problem)
{
    if (npy->rank < 2 || npy->rank > 4)
        return PROBLEM(problem,
                       "the array is %d-dimensional; it must have 4 axes (a batch), 3 (one image) "
                       "or 2 (one gray image)",
                       npy->rank);
    int64_t *shape = npy->shape;
    int h_axis = layout == QUERN_NCHW ? 2 : 1, c_axis = layout == QUERN_NCHW ? 1 : 3;
    if (npy->rank < 4) {
        int64_t padded[4] = {1, 1, 1, 1};
        memcpy(padded + (npy->rank == 3 ? 1 : h_axis), shape, (size_t)npy->rank * sizeof *shape);
        memcpy(shape, padded, sizeof padded);
    }
    npy->tensor = (quern_tensor){.dtype = npy->tensor.dtype,
                                 .layout = layout,
                                 .n = shape[0],
                                 .c = shape[c_axis],
                                 .h = shape[h_axis],
                                 .w = shape[h_axis + 1]};
    return tensor_bytes(&npy->tensor) < INT64_MAX / 2 ||
           PROBLEM(problem, "too large: the shape's product overflows");
}

static bool check_length(FILE *file, const struct npy *npy, struct problem *problem)
{
    if (ftello(file) < 0)
        return true; /* a pipe */
    off_t end = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (end < 0 || fseeko(file, npy->data_offset, SEEK_SET) != 0)
        return PROBLEM(problem, "%s", strerror(errno));
    int64_t held = end - npy->data_offset, needed = tensor_bytes(&npy->tensor);
    return held >= needed ||
           PROBLEM(problem,
                   "the file is truncated: its shape needs %" PRId64 " bytes of data, and it has "
                   "%" PRId64,
                   needed, held);
}

static bool read_text(FILE *file, char text[MAX_HEADER_BYTES + 1], int64_t *data_offset,
                      struct problem *problem)
{
    uint8_t start[8], length[4] = {0};
    size_t got = fread(start, 1, sizeof start, file);
    if (memcmp(start, magic, got < sizeof magic ? got : sizeof magic) != 0)
        return PROBLEM(problem, "not a JPEG, PNG or WebP file, nor a .npy tensor");
    if (got < sizeof start)
        return PROBLEM(problem, "%s", short_read_cause(file));
    if (start[6] < 1 || start[6] > 3)
        return PROBLEM(problem, "the .npy version is %d; it must be 1, 2 or 3", start[6]);

    size_t length_bytes = start[6] == 1 ? 2 : 4;
    if (fread(length, 1, length_bytes, file) != length_bytes)
        return PROBLEM(problem, "%s", short_read_cause(file));
    if (length[2] || length[3])
        return PROBLEM(problem, "too large: the .npy header has over %d bytes", MAX_HEADER_BYTES);
    size_t bytes = length[0] + 256 * (size_t)length[1];
    if (fread(text, 1, bytes, file) != bytes)
        return PROBLEM(problem, "%s", short_read_cause(file));
    text[bytes] = '\0';
    *data_offset = (int64_t)(sizeof start + length_bytes + bytes);
    return true;
}

bool read_npy_header(FILE *file, quern_layout layout, struct npy *npy, struct problem *problem)
{
    char text[MAX_HEADER_BYTES + 1], descr[MAX_STRING] = "";
    *npy = (struct npy){0};
    if (!read_text(file, text, &npy->data_offset, problem))
        return false;
    if (!parse_dictionary(text, npy, descr))
        return PROBLEM(problem, "the .npy header is damaged, or is not that of a plain array");
    return find_dtype(descr, npy, problem) && describe_batch(npy, layout, problem) &&
           check_length(file, npy, problem);
}

bool starts_as_npy(FILE *file)
{
    return ungetc(getc(file), file) == (uint8_t)magic[0];
}

bool write_npy_header(FILE *file, const quern_tensor *tensor, bool as_matrix)
{
    bool planar = tensor->layout == QUERN_NCHW;
    char shape[96], text[200];
    if (as_matrix)
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, tensor->n, tensor->w);
    else
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64,
                       tensor->n, planar ? tensor->c : tensor->h, planar ? tensor->h : tensor->w,
                       planar ? tensor->w : tensor->c);
    (void)snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }",
                   dtype_bytes(tensor->dtype) == 1 ? '|' : native_order, type_codes[tensor->dtype],
                   shape);
    /* Spaces and a newline fill the header up. */
    int padded = NPY_HEADER_BYTES - (int)sizeof magic - 4;
    return fprintf(file, "%.6s%c%c%c%c%-*s\n", magic, 1, 0, padded, 0, padded - 1, text) > 0;
}
