/* Arranging and preprocessing a batch. It comes as tuples, which no other thread can change while
 * the GIL is released. */
#include "extension.h"

int as_region(PyObject *object, void *region)
{
    quern_region *to = region;
    return PyArg_Parse(object, "((dddd)(LLLL))", &to->box.left, &to->box.top, &to->box.right,
                       &to->box.bottom, &to->top, &to->left, &to->h, &to->w);
}

bool open_batch(struct batch *batch, PyObject *regions)
{
    *batch = (struct batch){.count = PyTuple_Size(regions)};
    if (batch->count < 0)
        return false;
    const size_t count = (size_t)batch->count;
    batch->images = PyMem_Calloc(count, sizeof *batch->images);
    batch->dsts = PyMem_Calloc(count, sizeof *batch->dsts);
    batch->regions = PyMem_Calloc(count, sizeof *batch->regions);
    batch->boxes = PyMem_Calloc(count, sizeof *batch->boxes);
    batch->placements = PyMem_Calloc(count, sizeof *batch->placements);
    if (!batch->images || !batch->dsts || !batch->regions || !batch->boxes || !batch->placements) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < batch->count; i++) {
        if (!as_region(PyTuple_GetItem(regions, i), &batch->regions[i]))
            return false;
        batch->boxes[i] = batch->regions[i].box;
    }
    return true;
}

void close_batch(struct batch *batch)
{
    PyMem_Free(batch->images);
    PyMem_Free(batch->dsts);
    PyMem_Free(batch->regions);
    PyMem_Free(batch->boxes);
    PyMem_Free(batch->placements);
}

bool read_tensors(PyObject *tuple, Py_ssize_t count, int (*convert)(PyObject *, void *),
                  quern_tensor *tensors)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        const quern_tensor *tensor = NULL;
        if (!item || !convert(item, &tensor))
            return false;
        tensors[i] = *tensor;
    }
    return true;
}

PyObject *placement_at(const void *placements, Py_ssize_t index)
{
    const quern_placement *place = (const quern_placement *)placements + index;
    return Py_BuildValue("LLLL", place->top, place->left, place->h, place->w);
}

PyObject *shape_tuple(const quern_shape *shape)
{
    const int64_t *dims = shape->dims;
    return Py_BuildValue(shape->rank == 2 ? "LL" : "LLLL", dims[0], dims[1], dims[2], dims[3]);
}

static PyObject *arranged_at(const void *argument, Py_ssize_t index)
{
    const struct batch *batch = argument;
    const quern_tensor *dst = &batch->dsts[index];
    const quern_region *region = &batch->regions[index];
    return Py_BuildValue("(LLL)(LLLL)", dst->n, dst->h, dst->w, region->top, region->left,
                         region->h, region->w);
}

static PyObject *arrange(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *images = NULL;
    PyObject *regions = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "OOO&", &images, &regions, as_settings, &settings))
        return NULL;
    struct batch batch;
    PyObject *result = NULL;
    if (open_batch(&batch, regions) && read_tensors(images, batch.count, as_source, batch.images)) {
        quern_shape shape;
        quern_status status =
            quern_preset_arrange(&settings->preset, (size_t)batch.count, batch.images, batch.boxes,
                                 NULL, batch.dsts, batch.regions, &shape);
        result = status ? none_or_raise(status)
                        : Py_BuildValue("NN", shape_tuple(&shape),
                                        list_of(batch.count, arranged_at, &batch));
    }
    close_batch(&batch);
    return result;
}

bool settle_output(quern_tensor *dst, const struct settings *settings)
{
    dst->scale = settings->preset.scale;
    dst->zero_point = settings->preset.zero_point;
    return dst->c == settings->preset.c;
}

PyObject *refuse_channels(void)
{
    return PyErr_Format(PyExc_ValueError, "the settings are for another number of channels");
}

static PyObject *run_batch(quern_context *context, const struct batch *batch,
                           const struct settings *settings)
{
    for (Py_ssize_t i = 0; i < batch->count; i++) {
        if (!settle_output(&batch->dsts[i], settings))
            return refuse_channels();
    }
    PyThreadState *thread = PyEval_SaveThread();
    quern_status status =
        quern_preprocess_batch(context, (size_t)batch->count, batch->images, batch->dsts,
                               batch->regions, &settings->preset.params, batch->placements);
    PyEval_RestoreThread(thread);
    return status ? none_or_raise(status) : list_of(batch->count, placement_at, batch->placements);
}

static PyObject *preprocess(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_context *context = NULL;
    PyObject *images = NULL;
    PyObject *dsts = NULL;
    PyObject *regions = NULL;
    const struct settings *settings = NULL;
    if (!PyArg_ParseTuple(args, "O&OOOO&", as_context, &context, &images, &dsts, &regions,
                          as_settings, &settings))
        return NULL;
    struct batch batch;
    PyObject *result = NULL;
    if (open_batch(&batch, regions) && read_tensors(images, batch.count, as_source, batch.images) &&
        read_tensors(dsts, batch.count, as_destination, batch.dsts))
        result = run_batch(context, &batch, settings);
    close_batch(&batch);
    return result;
}

PyMethodDef batch_functions[] = {
    {"arrange", arrange, METH_VARARGS, NULL},
    {"preprocess", preprocess, METH_VARARGS, NULL},
    {0},
};
