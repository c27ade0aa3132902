/* The codec's calls. Each takes a tuple of bytes objects. */
#include "extension.h"

struct files {
    Py_ssize_t count;
    quern_file *files;
    quern_file_info *infos;
    quern_tensor *images;
    const quern_decode_params *params;
};

/* They must be closed even if this fails. */
static bool open_files(struct files *self, PyObject *tuple, const struct settings *settings)
{
    *self = (struct files){.count = PyTuple_Size(tuple), .params = &settings->decode};
    if (self->count < 0)
        return false;
    self->files = PyMem_Calloc((size_t)self->count, sizeof *self->files);
    self->infos = PyMem_Calloc((size_t)self->count, sizeof *self->infos);
    self->images = PyMem_Calloc((size_t)self->count, sizeof *self->images);
    if (!self->files || !self->infos || !self->images) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < self->count; i++) {
        char *data = NULL;
        Py_ssize_t size = 0;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &data, &size) < 0)
            return false;
        self->files[i] = (quern_file){data, (size_t)size};
    }
    return true;
}

static void close_files(struct files *self)
{
    PyMem_Free(self->files);
    PyMem_Free(self->infos);
    PyMem_Free(self->images);
}

/* Raises for the first file that failed, in the form of libquern's own batches. */
static bool all_sound(const struct files *self)
{
    for (Py_ssize_t i = 0; i < self->count; i++) {
        const quern_file_info *info = &self->infos[i];
        if (info->status != QUERN_OK) {
            char message[sizeof info->message + 32];
            (void)snprintf(message, sizeof message, "image %zd: %s", i, info->message);
            raise_status(info->status, message);
            return false;
        }
    }
    return true;
}

/* A call that fails as a whole leaves its cause in every info. */
static bool batch_passed(const struct files *self, quern_status status)
{
    if (status != QUERN_OK)
        raise_status(status, self->count ? self->infos->message : quern_status_name(status));
    return status == QUERN_OK && all_sound(self);
}

static PyObject *header_at(const void *infos, Py_ssize_t index)
{
    const quern_file_info *info = (const quern_file_info *)infos + index;
    const quern_tensor *image = &info->image;
    return Py_BuildValue("(iLLiii)(LLL)i", info->format, info->h, info->w, info->channels,
                         info->bits, info->orientation, image->h, image->w, image->c, image->dtype);
}

static PyObject *decode_headers(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *tuple = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "OO&", &tuple, as_settings, &settings))
        return NULL;
    struct files self;
    PyObject *result = NULL;
    if (open_files(&self, tuple, settings)) {
        PyThreadState *thread = PyEval_SaveThread();
        for (Py_ssize_t i = 0; i < self.count; i++)
            quern_decode_header(&self.files[i], self.params, &self.infos[i]);
        PyEval_RestoreThread(thread);
        result = all_sound(&self) ? list_of(self.count, header_at, self.infos) : NULL;
    }
    close_files(&self);
    return result;
}

static void decode_one(void *argument, int64_t index)
{
    const struct files *self = argument;
    quern_decode(&self->files[index], self->params, &self->images[index], &self->infos[index]);
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_context *context = NULL;
    PyObject *tuple = NULL;
    PyObject *images = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "O&OOO&", as_context, &context, &tuple, &images, as_settings,
                          &settings))
        return NULL;
    struct files self;
    PyObject *result = NULL;
    if (open_files(&self, tuple, settings) &&
        read_tensors(images, self.count, as_destination, self.images)) {
        PyThreadState *thread = PyEval_SaveThread();
        quern_status status = quern_parallel_for(context, self.count, decode_one, &self);
        PyEval_RestoreThread(thread);
        result = all_sound(&self) ? none_or_raise(status) : NULL;
    }
    close_files(&self);
    return result;
}

static PyObject *measure(const struct files *self, const struct batch *batch,
                         const struct settings *settings)
{
    quern_shape shape;
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status = quern_files_shape((size_t)self->count, self->files, batch->regions,
                                            &settings->preset, self->params, &shape, self->infos);
    PyEval_RestoreThread(thread);
    return batch_passed(self, status) ? shape_tuple(&shape) : NULL;
}

static PyObject *fill(quern_context *context, const struct files *self, const struct batch *batch,
                      const struct settings *settings, PyObject *array)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_WRITABLE) < 0)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status = quern_preprocess_files(
        context, (size_t)self->count, self->files, batch->regions, &settings->preset, self->params,
        buffer.buf, buffer.len, batch->placements, self->infos);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&buffer);
    return batch_passed(self, status) ? list_of(self->count, placement_at, batch->placements)
                                      : NULL;
}

/* Fills the array and gives the placements; without an array, gives the shape that it needs. */
static PyObject *preprocess_files(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_context *context = NULL;
    PyObject *tuple = NULL;
    PyObject *regions = NULL;
    const struct settings *settings = NULL;
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O&OOO&|O", as_context, &context, &tuple, &regions, as_settings,
                          &settings, &array))
        return NULL;
    struct files self;
    struct batch batch = {0};
    PyObject *result = NULL;
    if (open_files(&self, tuple, settings) && open_batch(&batch, regions)) {
        if (batch.count != self.count)
            PyErr_SetString(PyExc_ValueError, "each file needs a region");
        else if (array)
            result = fill(context, &self, &batch, settings, array);
        else
            result = measure(&self, &batch, settings);
    }
    close_batch(&batch);
    close_files(&self);
    return result;
}

PyMethodDef file_functions[] = {
    {"decode_headers", decode_headers, METH_VARARGS, NULL},
    {"decode", decode, METH_VARARGS, NULL},
    {"preprocess_files", preprocess_files, METH_VARARGS, NULL},
    {0},
};
