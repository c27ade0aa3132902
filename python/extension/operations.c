/* Resize, unfold and fold. */
#include "extension.h"

typedef quern_status window_operation(quern_context *, const quern_tensor *, const quern_tensor *,
                                      const quern_unfold_params *);

/* NULL resizes. */
static PyObject *run(PyObject *args, window_operation *on_windows)
{
    quern_context *context = NULL;
    const quern_tensor *src = NULL;
    const quern_tensor *dst = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", as_context, &context, as_source, &src, as_destination,
                          &dst, as_settings, &settings))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status = on_windows
                              ? on_windows(context, src, dst, &settings->unfold)
                              : quern_resize(context, src, dst, &settings->preset.params.resize);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *resize(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, NULL);
}

static PyObject *unfold(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, quern_unfold);
}

static PyObject *fold(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, quern_fold);
}

static PyObject *unfold_shape(PyObject *Py_UNUSED(module), PyObject *args)
{
    const quern_tensor *src = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_source, &src, as_settings, &settings))
        return NULL;
    quern_tensor dst = {0};
    quern_status status = quern_unfold_shape(src, &settings->unfold, &dst);
    return status ? none_or_raise(status) : Py_BuildValue("LLL", dst.c, dst.h, dst.w);
}

PyMethodDef operation_functions[] = {
    {"resize", resize, METH_VARARGS, NULL},
    {"unfold", unfold, METH_VARARGS, NULL},
    {"fold", fold, METH_VARARGS, NULL},
    {"unfold_shape", unfold_shape, METH_VARARGS, NULL},
    {0},
};
