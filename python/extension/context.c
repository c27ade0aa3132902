/* Contexts, as capsules. */
#include "extension.h"

static const char CAPSULE[] = "quern_context";

int as_context(PyObject *object, void *context)
{
    quern_context **result = context;
    *result = object == Py_None ? NULL : PyCapsule_GetPointer(object, CAPSULE);
    return object == Py_None || *result;
}

static void destroy_context(PyObject *capsule)
{
    quern_context_destroy(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *create_context(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_config config = {0};
    if (!PyArg_ParseTuple(args, "iiiLz", &config.threads, &config.pinning, &config.isa,
                          &config.grain_size, &config.cpus))
        return NULL;
    quern_context *context = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status = quern_context_create(&config, &context);
    PyEval_RestoreThread(thread);
    if (status != QUERN_OK)
        return none_or_raise(status);
    PyObject *capsule = PyCapsule_New(context, CAPSULE, destroy_context);
    if (!capsule)
        quern_context_destroy(context);
    return capsule;
}

static PyObject *context_config(PyObject *Py_UNUSED(module), PyObject *object)
{
    quern_context *context = NULL;
    if (!as_context(object, &context))
        return NULL;
    quern_config config = {0};
    quern_host host = {0};
    quern_status status = quern_context_config(context, &config);
    if (status == QUERN_OK)
        status = quern_context_host(context, &host);
    if (status != QUERN_OK)
        return none_or_raise(status);
    return Py_BuildValue("iiiLss", config.threads, config.pinning, config.isa, config.grain_size,
                         config.cpus, host.kernels);
}

PyMethodDef context_functions[] = {
    {"create_context", create_context, METH_VARARGS, NULL},
    {"context_config", context_config, METH_O, NULL},
    {0},
};
