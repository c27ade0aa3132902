/* Plans, as capsules. Each remembers its tensors, since running takes only their addresses. */
#include "extension.h"

static const char CAPSULE[] = "quern_plan";

struct plan {
    quern_plan *plan;
    PyObject *context; /* must outlive it */
    quern_tensor src, dst;
};

static void destroy_plan(PyObject *capsule)
{
    struct plan *self = PyCapsule_GetPointer(capsule, CAPSULE);
    quern_plan_destroy(self->plan);
    Py_DECREF(self->context);
    PyMem_Free(self);
}

static PyObject *wrap(struct plan made)
{
    struct plan *self = PyMem_Malloc(sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, CAPSULE, destroy_plan) : PyErr_NoMemory();
    if (!self || !capsule) {
        quern_plan_destroy(made.plan);
        PyMem_Free(self);
        return NULL;
    }
    *self = made;
    Py_INCREF(self->context);
    return capsule;
}

static PyObject *create_plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *operation = NULL;
    PyObject *owner = NULL;
    quern_context *context = NULL;
    const quern_tensor *src = NULL;
    const quern_tensor *dst = NULL;
    const struct settings *settings = NULL;
    quern_region region = {0};
    if (!PyArg_ParseTuple(args, "sOO&O&O&|O&", &operation, &owner, as_source, &src, as_source, &dst,
                          as_settings, &settings, as_region, &region) ||
        !as_context(owner, &context))
        return NULL;
    const quern_preprocess_params *params = &settings->preset.params;
    quern_tensor output = *dst;
    quern_plan *plan = NULL;
    quern_status status = QUERN_OK;
    PyThreadState *thread = PyEval_SaveThread();
    if (strcmp(operation, "resize") == 0)
        status = quern_plan_resize(context, src, dst, &params->resize, &plan);
    else if (strcmp(operation, "unfold") == 0)
        status = quern_plan_unfold(context, src, dst, &settings->unfold, &plan);
    else if (strcmp(operation, "fold") == 0)
        status = quern_plan_fold(context, src, dst, &settings->unfold, &plan);
    else if (settle_output(&output, settings))
        status = quern_plan_preprocess(context, src, &output, &region, params, NULL, &plan);
    PyEval_RestoreThread(thread);
    if (!status && !plan)
        return refuse_channels();
    return status ? none_or_raise(status) : wrap((struct plan){plan, owner, *src, *dst});
}

/* Whether a plan made for `planned` finds the elements of `given` where they are. */
static bool fits(const quern_tensor *given, const quern_tensor *planned)
{
    return given->dtype == planned->dtype && given->layout == planned->layout &&
           given->n == planned->n && given->c == planned->c && given->h == planned->h &&
           given->w == planned->w && given->image_stride == planned->image_stride &&
           given->plane_stride == planned->plane_stride &&
           given->row_stride == planned->row_stride && given->pixel_stride == planned->pixel_stride;
}

static PyObject *run_plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule = NULL;
    const quern_tensor *src = NULL;
    const quern_tensor *dst = NULL;
    if (!PyArg_ParseTuple(args, "OO&O&", &capsule, as_source, &src, as_destination, &dst))
        return NULL;
    const struct plan *self = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!self)
        return NULL;
    if (!fits(src, &self->src) || !fits(dst, &self->dst))
        Py_RETURN_FALSE;
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status = quern_plan_run(self->plan, src->n, src->data, dst->data);
    PyEval_RestoreThread(thread);
    return status ? none_or_raise(status) : Py_NewRef(Py_True);
}

PyMethodDef plan_functions[] = {
    {"create_plan", create_plan, METH_VARARGS, NULL},
    {"run_plan", run_plan, METH_VARARGS, NULL},
    {0},
};
