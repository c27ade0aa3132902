/* The calls that take and give only numbers and names. */
#include "extension.h"

static PyObject *size_or_raise(quern_status status, const quern_size *size)
{
    return status ? none_or_raise(status) : Py_BuildValue("LL", size->h, size->w);
}

static PyObject *size_by_short_side(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_size size = {0};
    int64_t short_side = 0;
    int64_t long_side = 0;
    quern_size_rounding rounding = 0;
    if (!PyArg_ParseTuple(args, "(LL)LLi", &size.h, &size.w, &short_side, &long_side, &rounding))
        return NULL;
    return size_or_raise(
        quern_size_by_short_side(size.h, size.w, short_side, long_side, rounding, &size), &size);
}

static PyObject *size_by_long_side(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_size size = {0};
    int64_t long_side = 0;
    quern_size_rounding rounding = 0;
    if (!PyArg_ParseTuple(args, "(LL)Li", &size.h, &size.w, &long_side, &rounding))
        return NULL;
    return size_or_raise(quern_size_by_long_side(size.h, size.w, long_side, rounding, &size),
                         &size);
}

static PyObject *size_by_pixel_budget(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_size size = {0};
    int64_t multiple = 0;
    int64_t fewest = 0;
    int64_t most = 0;
    if (!PyArg_ParseTuple(args, "(LL)LLL", &size.h, &size.w, &multiple, &fewest, &most))
        return NULL;
    return size_or_raise(quern_size_by_pixel_budget(size.h, size.w, multiple, fewest, most, &size),
                         &size);
}

static PyObject *size_by_smallest_rectangle(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_size size = {0};
    quern_size most = {0};
    int64_t multiple = 0;
    if (!PyArg_ParseTuple(args, "(LL)(LL)L", &size.h, &size.w, &most.h, &most.w, &multiple))
        return NULL;
    quern_placement place;
    quern_status status =
        quern_size_by_smallest_rectangle(size.h, size.w, most.h, most.w, multiple, &size, &place);
    return status ? none_or_raise(status)
                  : Py_BuildValue("(LL)N", size.h, size.w, placement_at(&place, 0));
}

static PyObject *scaled_size(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_compat compat = 0;
    int64_t size = 0;
    double scale = 0;
    if (!PyArg_ParseTuple(args, "iLd", &compat, &size, &scale))
        return NULL;
    quern_status status = quern_scaled_size(compat, size, scale, &size);
    return status ? none_or_raise(status) : PyLong_FromLongLong(size);
}

static PyObject *quantization_from_range(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_dtype dtype = 0;
    float min = 0;
    float max = 0;
    if (!PyArg_ParseTuple(args, "iff", &dtype, &min, &max))
        return NULL;
    float scale = 0;
    int32_t zero_point = 0;
    quern_status status = quern_quantization_from_range(dtype, min, max, &scale, &zero_point);
    return status ? none_or_raise(status) : Py_BuildValue("fi", scale, zero_point);
}

static PyObject *quantization_to_range(PyObject *Py_UNUSED(module), PyObject *args)
{
    quern_dtype dtype = 0;
    float scale = 0;
    int32_t zero_point = 0;
    if (!PyArg_ParseTuple(args, "ifi", &dtype, &scale, &zero_point))
        return NULL;
    float min = 0;
    float max = 0;
    quern_status status = quern_quantization_to_range(dtype, scale, zero_point, &min, &max);
    return status ? none_or_raise(status) : Py_BuildValue("ff", min, max);
}

static PyObject *preset_name_at(const void *Py_UNUSED(nothing), Py_ssize_t index)
{
    return PyUnicode_FromString(quern_preset_name((size_t)index));
}

static PyObject *preset_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    Py_ssize_t count = 0;
    while (quern_preset_name((size_t)count))
        count++;
    return list_of(count, preset_name_at, NULL);
}

PyMethodDef rule_functions[] = {
    {"size_by_short_side", size_by_short_side, METH_VARARGS, NULL},
    {"size_by_long_side", size_by_long_side, METH_VARARGS, NULL},
    {"size_by_pixel_budget", size_by_pixel_budget, METH_VARARGS, NULL},
    {"size_by_smallest_rectangle", size_by_smallest_rectangle, METH_VARARGS, NULL},
    {"scaled_size", scaled_size, METH_VARARGS, NULL},
    {"quantization_from_range", quantization_from_range, METH_VARARGS, NULL},
    {"quantization_to_range", quantization_to_range, METH_VARARGS, NULL},
    {"preset_names", preset_names, METH_NOARGS, NULL},
    {0},
};
