/* The module's assembly, and what its parts share. */
#include "extension.h"

PyTypeObject *tensor_type, *settings_type;

PyObject *raise_status(quern_status status, const char *message)
{
    /* A message that quotes the caller may be cut within a character, which "%s" survives. */
    return PyErr_Format(status == QUERN_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_ValueError, "%s",
                        message);
}

PyObject *none_or_raise(quern_status status)
{
    return status == QUERN_OK ? Py_NewRef(Py_None) : raise_status(status, quern_last_error());
}

void free_instance(PyObject *self)
{
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

PyObject *list_of(Py_ssize_t count, PyObject *(*item)(const void *, Py_ssize_t), const void *array)
{
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *entry = item(array, i);
        if (!entry || PyList_SetItem(list, i, entry) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* The type lives as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill(PyObject *module)
{
    PyMethodDef *const tables[] = {
        tensor_functions, context_functions, operation_functions, plan_functions,
        batch_functions,  file_functions,    rule_functions,      NULL};
    for (PyMethodDef *const *table = tables; *table; table++) {
        if (PyModule_AddFunctions(module, *table) < 0)
            return false;
    }
    tensor_type = add_type(module, &tensor_spec);
    settings_type = tensor_type ? add_type(module, &settings_spec) : NULL;
    return settings_type && add_type(module, &arrow_spec) &&
           PyModule_AddStringConstant(module, "version", quern_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "quern._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
