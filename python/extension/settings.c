/* Settings: the library's parameter structs, with an attribute for each field. */
#include "extension.h"

static PyObject *new_settings(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "|z", &name))
        return NULL;
    quern_preset preset = {0};
    quern_status status = name ? quern_preset_find(name, &preset) : QUERN_OK;
    if (status != QUERN_OK)
        return none_or_raise(status);
    struct settings *self = (struct settings *)PyType_GenericAlloc(type, 0);
    if (self)
        self->preset = preset;
    return (PyObject *)self;
}

static void free_settings(PyObject *self)
{
    PyMem_Free(((struct settings *)self)->channels);
    free_instance(self);
}

int as_settings(PyObject *object, void *settings)
{
    if (Py_TYPE(object) != settings_type) {
        PyErr_SetString(PyExc_TypeError, "Settings are needed");
        return 0;
    }
    *(const struct settings **)settings = (struct settings *)object;
    return 1;
}

static PyObject *preset_channel_at(const void *argument, Py_ssize_t index)
{
    const quern_preprocess_params *params = argument;
    return Py_BuildValue("fff", params->mean[index], params->std[index], params->pad_value[index]);
}

static PyObject *preset_channels(PyObject *self, PyObject *Py_UNUSED(none))
{
    return list_of(3, preset_channel_at, &((struct settings *)self)->preset.params);
}

/* Also sets the output's number of channels, so that the two always agree. */
static PyObject *set_channels(PyObject *object, PyObject *list)
{
    struct settings *self = (struct settings *)object;
    const Py_ssize_t count = PyList_Size(list);
    if (count < 0)
        return NULL;
    if (count == 0 || self->channels)
        return PyErr_Format(PyExc_ValueError, "channels are set once, to one or more");
    quern_channel *channels = PyMem_Calloc((size_t)count, sizeof *channels);
    if (!channels)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyList_GetItem(list, i);
        quern_channel *channel = &channels[i];
        if (!item ||
            !PyArg_Parse(item, "(fff)", &channel->mean, &channel->std, &channel->pad_value)) {
            PyMem_Free(channels);
            return NULL;
        }
    }
    self->preset.params.channels = self->channels = channels;
    self->preset.c = count;
    Py_RETURN_NONE;
}

#define FIELD(name, type, path)                                                                    \
    {                                                                                              \
#name, type, offsetof(struct settings, path), 0, NULL                                      \
    }
#define PRESET(name, type) FIELD(name, type, preset.name)
#define PREPROCESS(name, type) FIELD(name, type, preset.params.name)
#define RESIZE(name, type) FIELD(name, type, preset.params.resize.name)
#define BOX(name) FIELD(name, T_DOUBLE, preset.params.resize.box.name)
#define UNFOLD(name) FIELD(name, T_LONGLONG, unfold.name)
#define DECODE(name, type) FIELD(name, type, decode.name)

static PyMemberDef members[] = {
    RESIZE(filter, T_INT),
    RESIZE(coords, T_INT),
    RESIZE(compat, T_INT),
    RESIZE(border, T_INT),
    RESIZE(border_value, T_DOUBLE),
    RESIZE(scale_h, T_DOUBLE),
    RESIZE(scale_w, T_DOUBLE),
    RESIZE(antialias, T_INT),
    RESIZE(premultiply, T_INT),
    RESIZE(nearest_mode, T_INT),
    RESIZE(cubic_coeff_a, T_FLOAT),
    RESIZE(exclude_outside, T_INT),
    BOX(left),
    BOX(top),
    BOX(right),
    BOX(bottom),

    PREPROCESS(fit, T_INT),
    PREPROCESS(swap_red_blue, T_INT),
    PREPROCESS(short_side, T_LONGLONG),
    PREPROCESS(pixel_scale, T_DOUBLE),
    PREPROCESS(pad_is_real, T_INT),
    PREPROCESS(resize_in_floats, T_INT),
    PREPROCESS(composite, T_INT),
    FIELD(background_0, T_FLOAT, preset.params.background[0]),
    FIELD(background_1, T_FLOAT, preset.params.background[1]),
    FIELD(background_2, T_FLOAT, preset.params.background[2]),
    PREPROCESS(patch_h, T_INT),
    PREPROCESS(patch_w, T_INT),
    PREPROCESS(merge, T_INT),
    PREPROCESS(frames, T_INT),

    FIELD(h, T_LONGLONG, preset.size.h),
    FIELD(w, T_LONGLONG, preset.size.w),
    PRESET(rule, T_INT),
    PRESET(rounding, T_INT),
    PRESET(long_side, T_LONGLONG),
    PRESET(min_pixels, T_LONGLONG),
    PRESET(max_pixels, T_LONGLONG),
    PRESET(multiple, T_LONGLONG),
    PRESET(dtype, T_INT),
    PRESET(layout, T_INT),
    PRESET(scale, T_FLOAT),
    PRESET(zero_point, T_INT),
    {"c", T_LONGLONG, offsetof(struct settings, preset.c), READONLY, NULL},

    UNFOLD(kernel_h),
    UNFOLD(kernel_w),
    UNFOLD(stride_h),
    UNFOLD(stride_w),
    UNFOLD(dilation_h),
    UNFOLD(dilation_w),
    UNFOLD(pad_top),
    UNFOLD(pad_left),
    UNFOLD(pad_bottom),
    UNFOLD(pad_right),

    DECODE(mode, T_INT),
    FIELD(max_file_pixels, T_LONGLONG, decode.max_pixels),
    DECODE(min_h, T_LONGLONG),
    DECODE(min_w, T_LONGLONG),
    DECODE(reduce_to_output, T_INT),
    {0},
};

static PyMethodDef methods[] = {
    {"preset_channels", preset_channels, METH_NOARGS, NULL},
    {"set_channels", set_channels, METH_O, NULL},
    {0},
};

PyType_Spec settings_spec = {
    .name = "quern._core.Settings",
    .basicsize = sizeof(struct settings),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, new_settings},
            {Py_tp_dealloc, free_settings},
            {Py_tp_members, members},
            {Py_tp_methods, methods},
            {0},
        },
};
