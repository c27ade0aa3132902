#include "graph.h"

/* A node with more inputs, or a value with more consumers, seems to have none. */
enum { MAX_EDGES = 32 };

OrtStatus *graph_nodes(const OrtGraph *graph, const OrtNode ***nodes, size_t *count)
{
    TRY(ort->Graph_GetNumNodes(graph, count));
    *nodes = calloc(*count + 1, sizeof(const OrtNode *));
    if (!*nodes)
        return ort_out_of_memory();
    OrtStatus *status = ort->Graph_GetNodes(graph, *nodes, *count);
    if (status) {
        free(*nodes);
        *nodes = NULL;
    }
    return status;
}

bool node_is(const OrtNode *node, const char *op_type)
{
    const char *type = NULL, *domain = NULL;
    return node && ort_ok(ort->Node_GetOperatorType(node, &type)) && !strcmp(type, op_type) &&
           ort_ok(ort->Node_GetDomain(node, &domain)) && (!*domain || !strcmp(domain, "ai.onnx"));
}

bool node_is_taken(const OrtNode *node)
{
    const char *provider = NULL;
    return node && ort_ok(ort->Node_GetEpName(node, &provider)) && provider && *provider;
}

const OrtValueInfo *node_input(const OrtNode *node, size_t index)
{
    const OrtValueInfo *inputs[MAX_EDGES];
    size_t count = 0;
    bool has = node && ort_ok(ort->Node_GetNumInputs(node, &count)) && index < count &&
               count <= MAX_EDGES && ort_ok(ort->Node_GetInputs(node, inputs, count));
    return has ? inputs[index] : NULL;
}

const OrtValueInfo *node_output(const OrtNode *node)
{
    const OrtValueInfo *outputs[MAX_EDGES];
    size_t count = 0;
    bool has = node && ort_ok(ort->Node_GetNumOutputs(node, &count)) && count &&
               count <= MAX_EDGES && ort_ok(ort->Node_GetOutputs(node, outputs, count));
    return has ? outputs[0] : NULL;
}

static const char *value_name(const OrtValueInfo *value)
{
    const char *name = NULL;
    return value && ort_ok(ort->GetValueInfoName(value, &name)) ? name : "";
}

int node_input_index(const OrtNode *node, const OrtValueInfo *value)
{
    for (int i = 0; value && i < MAX_EDGES; i++) {
        if (!strcmp(value_name(node_input(node, i)), value_name(value)))
            return i;
    }
    return UNKNOWN;
}

const OrtNode *value_producer(const OrtValueInfo *value)
{
    const OrtNode *node = NULL;
    return value && ort_ok(ort->ValueInfo_GetValueProducer(value, &node, NULL)) ? node : NULL;
}

static size_t count_consumers(const OrtValueInfo *value)
{
    size_t count = 0;
    return value && ort_ok(ort->ValueInfo_GetValueNumConsumers(value, &count)) ? count : 0;
}

const OrtNode *value_consumer(const OrtValueInfo *value, size_t index)
{
    const OrtNode *nodes[MAX_EDGES];
    int64_t inputs[MAX_EDGES];
    size_t count = count_consumers(value);
    bool has = index < count && count <= MAX_EDGES &&
               ort_ok(ort->ValueInfo_GetValueConsumers(value, nodes, inputs, count));
    return has ? nodes[index] : NULL;
}

bool value_has_one_use(const OrtValueInfo *value)
{
    bool is_output = true;
    return count_consumers(value) == 1 && ort_ok(ort->ValueInfo_IsGraphOutput(value, &is_output)) &&
           !is_output;
}

bool value_is_used(const OrtValueInfo *value)
{
    bool is_output = false;
    return count_consumers(value) > 0 ||
           (value && ort_ok(ort->ValueInfo_IsGraphOutput(value, &is_output)) && is_output);
}

struct declared value_declared(const OrtValueInfo *value)
{
    struct declared declared = {.rank = UNKNOWN};
    const OrtTypeInfo *type = NULL;
    const OrtTensorTypeAndShapeInfo *tensor = NULL;
    size_t rank = 0;
    if (value && ort_ok(ort->GetValueInfoTypeInfo(value, &type)) && type &&
        ort_ok(ort->CastTypeInfoToTensorInfo(type, &tensor)) && tensor &&
        ort_ok(ort->GetTensorElementType(tensor, &declared.type)) &&
        ort->TensorTypeAndShape_HasShape(tensor) &&
        ort_ok(ort->GetDimensionsCount(tensor, &rank)) && rank <= MAX_RANK &&
        ort_ok(ort->GetDimensions(tensor, declared.dims, rank)))
        declared.rank = (int)rank;
    return declared;
}

struct array value_constant(const OrtValueInfo *value)
{
    bool is_constant = false;
    const OrtValue *tensor = NULL;
    struct array array;
    if (value && ort_ok(ort->ValueInfo_IsConstantInitializer(value, &is_constant)) && is_constant &&
        ort_ok(ort->ValueInfo_GetInitializerValue(value, &tensor)) &&
        ort_ok(array_of(tensor, &array)))
        return array;
    return (struct array){0};
}

OrtStatus *array_of(const OrtValue *tensor, struct array *array)
{
    *array = (struct array){0};
    if (!tensor)
        return NULL;
    TRY(ort->GetTensorElementTypeAndShapeDataReference(tensor, &array->type, &array->dims,
                                                       &array->rank));
    array->count = 1;
    for (size_t i = 0; i < array->rank; i++)
        array->count *= (size_t)array->dims[i];
    return ort->GetTensorData(tensor, &array->data);
}
