/* quern._core: the library's calls on buffers. The Python package checks and words the arguments;
 * this layer only makes sure that no argument can lead to a stray access. */
#ifndef QUERN_EXTENSION_H
#define QUERN_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <quern/codec.h>
#include <quern/preset.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <structmember.h>

/* A buffer that is held, and the library's description of it. */
struct tensor {
    PyObject ob_base;
    Py_buffer buffer;
    quern_tensor value;
};

/* The parameters of every operation, as attributes. */
struct settings {
    PyObject ob_base;
    quern_preset preset;
    quern_unfold_params unfold;
    quern_decode_params decode;
    quern_channel *channels; /* owned, and lent to the preset */
};

extern PyType_Spec tensor_spec, settings_spec, arrow_spec;
extern PyTypeObject *tensor_type, *settings_type;
extern PyMethodDef tensor_functions[], context_functions[], operation_functions[], plan_functions[],
    batch_functions[], file_functions[], rule_functions[];

/* Raises MemoryError or ValueError, and returns NULL. */
PyObject *raise_status(quern_status status, const char *message);
/* None, or else raises this thread's last error. */
PyObject *none_or_raise(quern_status status);
void free_instance(PyObject *self);

/* Converters for PyArg_ParseTuple's "O&". They borrow from the object. */
int as_context(PyObject *object, void *context);    /* quern_context **; None is the default one */
int as_source(PyObject *object, void *tensor);      /* const quern_tensor ** */
int as_destination(PyObject *object, void *tensor); /* the same, of writable memory */
int as_settings(PyObject *object, void *settings);  /* const struct settings ** */
/* quern_region *, from ((left, top, right, bottom), (top, left, h, w)) */
int as_region(PyObject *object, void *region);

/* The C arrays of a call on `count` images, zeroed. */
struct batch {
    Py_ssize_t count;
    quern_tensor *images, *dsts;
    quern_region *regions;
    quern_box *boxes;
    quern_placement *placements;
};

/* `regions` is a tuple with one for each image. A batch must be closed even if this fails. */
bool open_batch(struct batch *batch, PyObject *regions);
void close_batch(struct batch *batch);
/* Copies a tuple of `count` Tensors out, through as_source or as_destination. */
bool read_tensors(PyObject *tuple, Py_ssize_t count, int (*convert)(PyObject *, void *),
                  quern_tensor *tensors);

/* Gives a destination of preprocessing its quantization. False if the settings lack its channels.
 */
bool settle_output(quern_tensor *dst, const struct settings *settings);
PyObject *refuse_channels(void);

/* A list of item(array, i) for each i below count. */
PyObject *list_of(Py_ssize_t count, PyObject *(*item)(const void *, Py_ssize_t), const void *array);
/* Entry `index` of an array of quern_placement, as (top, left, h, w). */
PyObject *placement_at(const void *placements, Py_ssize_t index);
PyObject *shape_tuple(const quern_shape *shape);

#endif
