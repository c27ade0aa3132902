/* ArrowValues: the values of an exported Arrow array as a read-only buffer, which is how Pillow
 * lends its pixels. */
#include "extension.h"

/* The Arrow C data interface's ArrowArray. */
struct arrow_array {
    int64_t length, null_count, offset, n_buffers, n_children;
    void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
};

struct arrow_values {
    PyObject ob_base;
    PyObject *capsule; /* releases the array when it goes */
    void *data;
    Py_ssize_t bytes;
};

/* The values of a plain array, or of a list of fixed size; NULL unless there are just `count`. */
static void *values_of(const struct arrow_array *array, int64_t count)
{
    if (!array->release || array->offset)
        return NULL;
    if (array->n_children == 1)
        return values_of(array->children[0], count);
    return array->n_buffers == 2 && array->length == count ? array->buffers[1] : NULL;
}

static PyObject *new_values(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *capsule = NULL;
    Py_ssize_t count = 0;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "Onn", &capsule, &count, &size))
        return NULL;
    const struct arrow_array *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (!array)
        return NULL;
    void *data = values_of(array, count);
    if (!data)
        return PyErr_Format(PyExc_ValueError, "the Arrow array is not %zd plain values", count);
    struct arrow_values *self = (struct arrow_values *)PyType_GenericAlloc(type, 0);
    if (self)
        *self = (struct arrow_values){self->ob_base, Py_NewRef(capsule), data, count * size};
    return (PyObject *)self;
}

static int get_buffer(PyObject *object, Py_buffer *buffer, int flags)
{
    const struct arrow_values *self = (struct arrow_values *)object;
    return PyBuffer_FillInfo(buffer, object, self->data, self->bytes, 1, flags);
}

static void free_values(PyObject *self)
{
    Py_DECREF(((struct arrow_values *)self)->capsule);
    free_instance(self);
}

PyType_Spec arrow_spec = {
    .name = "quern._core.ArrowValues",
    .basicsize = sizeof(struct arrow_values),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, new_values},
            {Py_tp_dealloc, free_values},
            {Py_bf_getbuffer, get_buffer},
            {0},
        },
};
