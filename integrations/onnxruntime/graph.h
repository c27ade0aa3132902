/* Questions about a graph. A node or a value may be NULL, and then the answer is "none". */
#ifndef QUERN_ONNXRUNTIME_GRAPH_H
#define QUERN_ONNXRUNTIME_GRAPH_H

#include "ort.h"

enum { MAX_RANK = 8, UNKNOWN = -1 };

/* What the model declares, or ONNX Runtime infers, of a tensor. */
struct declared {
    ONNXTensorElementDataType type;
    int rank;               /* UNKNOWN above MAX_RANK too */
    int64_t dims[MAX_RANK]; /* each may be UNKNOWN */
};

/* A tensor's elements, all zero for an input that is left out. */
struct array {
    ONNXTensorElementDataType type;
    const void *data;
    size_t count, rank;
    const int64_t *dims;
};

/* The caller frees `nodes`. */
OrtStatus *graph_nodes(const OrtGraph *graph, const OrtNode ***nodes, size_t *count);

/* Whether it is that operator of ONNX's own domain. */
bool node_is(const OrtNode *node, const char *op_type);
/* Whether an earlier provider has it. */
bool node_is_taken(const OrtNode *node);
const OrtValueInfo *node_input(const OrtNode *node, size_t index);
const OrtValueInfo *node_output(const OrtNode *node);
/* Which of the node's inputs has the value's name, or UNKNOWN. */
int node_input_index(const OrtNode *node, const OrtValueInfo *value);

const OrtNode *value_producer(const OrtValueInfo *value);
const OrtNode *value_consumer(const OrtValueInfo *value, size_t index);
/* Whether one node reads it, once, and it is no output of the graph. */
bool value_has_one_use(const OrtValueInfo *value);
/* By any node, or as an output of the graph. */
bool value_is_used(const OrtValueInfo *value);
struct declared value_declared(const OrtValueInfo *value);
/* Empty unless the value is a constant that no run can replace. */
struct array value_constant(const OrtValueInfo *value);

OrtStatus *array_of(const OrtValue *tensor, struct array *array);

#endif
