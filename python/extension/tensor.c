/* Tensor: a buffer, described through the library's DLPack checks. */
#include "extension.h"

/* DLTensor and quern/dlpack.h's function, restated so that `pip install` needs no DLPack header. */
struct dltensor {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
};

quern_status quern_from_dlpack_pointer(const void *dltensor, const char *axes, quern_layout layout,
                                       quern_tensor *tensor);

enum { DL_CPU = 1, MAX_RANK = 4 };

/* QUERN_UNSUPPORTED means that only a copy can be described. */
static quern_status describe_buffer(const Py_buffer *buffer, uint8_t code, const char *axes,
                                    quern_layout layout, quern_tensor *tensor)
{
    int64_t shape[MAX_RANK];
    int64_t strides[MAX_RANK];
    const Py_ssize_t size = buffer->itemsize;
    if (buffer->ndim > MAX_RANK || size < 1 || size > 8 ||
        (buffer->len && (uintptr_t)buffer->buf % (size_t)size))
        return QUERN_UNSUPPORTED;
    for (int i = 0; i < buffer->ndim; i++) {
        if (buffer->shape[i] > 1 && buffer->strides[i] % size)
            return QUERN_UNSUPPORTED;
        shape[i] = buffer->shape[i];
        strides[i] = buffer->strides[i] / size;
    }
    const struct dltensor dl = {.data = buffer->buf,
                                .device_type = DL_CPU,
                                .ndim = buffer->ndim,
                                .code = code,
                                .bits = (uint8_t)(8 * size),
                                .lanes = 1,
                                .shape = shape,
                                .strides = strides};
    return quern_from_dlpack_pointer(&dl, axes, layout, tensor);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array = NULL;
    uint8_t code = 0;
    const char *axes = NULL;
    int layout = 0;
    if (!PyArg_ParseTuple(args, "Obsi", &array, &code, &axes, &layout))
        return NULL;
    PyObject *object = PyType_GenericAlloc(tensor_type, 0);
    struct tensor *self = (struct tensor *)object;
    if (!object || PyObject_GetBuffer(array, &self->buffer, PyBUF_STRIDES) < 0) {
        Py_XDECREF(object);
        return NULL;
    }
    quern_status status =
        describe_buffer(&self->buffer, code, axes, (quern_layout)layout, &self->value);
    if (status == QUERN_OK)
        return object;
    Py_DECREF(object);
    return none_or_raise(status == QUERN_UNSUPPORTED ? QUERN_OK : status);
}

int as_source(PyObject *object, void *tensor)
{
    if (Py_TYPE(object) != tensor_type) {
        PyErr_SetString(PyExc_TypeError, "a Tensor is needed");
        return 0;
    }
    *(const quern_tensor **)tensor = &((struct tensor *)object)->value;
    return 1;
}

int as_destination(PyObject *object, void *tensor)
{
    if (!as_source(object, tensor))
        return 0;
    if (((struct tensor *)object)->buffer.readonly) {
        PyErr_SetString(PyExc_ValueError, "out is read-only");
        return 0;
    }
    return 1;
}

static void free_tensor(PyObject *self)
{
    PyBuffer_Release(&((struct tensor *)self)->buffer);
    free_instance(self);
}

#define FIELD(name, type, flags)                                                                   \
    {                                                                                              \
#name, type, offsetof(struct tensor, value.name), flags, NULL                              \
    }

static PyMemberDef members[] = {
    FIELD(layout, T_INT, READONLY), FIELD(n, T_LONGLONG, READONLY),
    FIELD(c, T_LONGLONG, READONLY), FIELD(h, T_LONGLONG, READONLY),
    FIELD(w, T_LONGLONG, READONLY), FIELD(scale, T_FLOAT, 0),
    FIELD(zero_point, T_INT, 0),    {0},
};

PyType_Spec tensor_spec = {
    .name = "quern._core.Tensor",
    .basicsize = sizeof(struct tensor),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, free_tensor}, {Py_tp_members, members}, {0}},
};

PyMethodDef tensor_functions[] = {{"describe", describe, METH_VARARGS, NULL}, {0}};
