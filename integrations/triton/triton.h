/* The part of Triton's C interface that this backend uses, as of backend API 1.19.
 *
 * No package carries Triton's headers, and they are not valid C. Names, types and values follow
 * include/triton/core/tritonbackend.h and tritonserver.h in triton-inference-server/core. The
 * server defines these functions, and binds them when it loads the backend. */
#ifndef QUERN_TRITON_TRITON_H
#define QUERN_TRITON_TRITON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* NULL is success. Whoever receives an error deletes it, or returns it. */
typedef struct TRITONSERVER_Error triton_error;
typedef struct TRITONSERVER_Message triton_message;
typedef struct TRITONBACKEND_Backend triton_backend;
typedef struct TRITONBACKEND_BackendAttribute triton_attributes;
typedef struct TRITONBACKEND_Model triton_model;
typedef struct TRITONBACKEND_ModelInstance triton_instance;
typedef struct TRITONBACKEND_Request triton_request;
typedef struct TRITONBACKEND_Response triton_response;
typedef struct TRITONBACKEND_Input triton_input;
typedef struct TRITONBACKEND_Output triton_output;

typedef enum { TRITON_INVALID_ARG = 3, TRITON_UNAVAILABLE = 4 } triton_code;
typedef enum { TRITON_LOG_INFO = 0, TRITON_LOG_WARN = 1, TRITON_LOG_ERROR = 2 } triton_log_level;
typedef enum { TRITON_MEMORY_CPU = 0, TRITON_MEMORY_GPU = 2 } triton_memory;
typedef enum { TRITON_KIND_CPU = 1 } triton_kind;

typedef enum {
    TRITON_UINT8 = 2,
    TRITON_INT8 = 6,
    TRITON_INT64 = 9,
    TRITON_FP16 = 10,
    TRITON_FP32 = 11,
    TRITON_BF16 = 14
} triton_type;

enum {
    TRITON_API_MAJOR = 1,
    TRITON_CONFIG_VERSION = 1,
    TRITON_RELEASE_ALL = 1,
    TRITON_RESPONSE_FINAL = 1
};

/* ---- The server's ---- */

triton_error *TRITONSERVER_ErrorNew(triton_code code, const char *text);
const char *TRITONSERVER_ErrorMessage(triton_error *error);
void TRITONSERVER_ErrorDelete(triton_error *error);
triton_error *TRITONSERVER_LogMessage(triton_log_level level, const char *file, int line,
                                      const char *text);

triton_error *TRITONSERVER_MessageNewFromSerializedJson(triton_message **message, const char *json,
                                                        size_t size);
triton_error *TRITONSERVER_MessageSerializeToJson(triton_message *message, const char **json,
                                                  size_t *size);
triton_error *TRITONSERVER_MessageDelete(triton_message *message);

triton_error *TRITONBACKEND_ApiVersion(uint32_t *major, uint32_t *minor);
/* The server keeps this message. */
triton_error *TRITONBACKEND_BackendConfig(triton_backend *backend, triton_message **config);
triton_error *TRITONBACKEND_BackendAttributeAddPreferredInstanceGroup(triton_attributes *attributes,
                                                                      triton_kind kind,
                                                                      uint64_t count,
                                                                      const uint64_t *devices,
                                                                      uint64_t device_count);

triton_error *TRITONBACKEND_ModelBackend(triton_model *model, triton_backend **backend);
/* The caller deletes the message, after either call. */
triton_error *TRITONBACKEND_ModelConfig(triton_model *model, uint32_t version,
                                        triton_message **config);
triton_error *TRITONBACKEND_ModelSetConfig(triton_model *model, uint32_t version,
                                           triton_message *config);
triton_error *TRITONBACKEND_ModelAutoCompleteConfig(triton_model *model, bool *wanted);
triton_error *TRITONBACKEND_ModelState(triton_model *model, void **state);
triton_error *TRITONBACKEND_ModelSetState(triton_model *model, void *state);

triton_error *TRITONBACKEND_ModelInstanceModel(triton_instance *instance, triton_model **model);
/* Times are nanoseconds of the monotonic clock. */
triton_error *TRITONBACKEND_ModelInstanceReportStatistics(triton_instance *instance,
                                                          triton_request *request, bool succeeded,
                                                          uint64_t start, uint64_t compute_start,
                                                          uint64_t compute_end, uint64_t end);
triton_error *TRITONBACKEND_ModelInstanceReportBatchStatistics(triton_instance *instance,
                                                               uint64_t batch_size, uint64_t start,
                                                               uint64_t compute_start,
                                                               uint64_t compute_end, uint64_t end);

triton_error *TRITONBACKEND_RequestInput(triton_request *request, const char *name,
                                         triton_input **input);
triton_error *TRITONBACKEND_RequestOutputCount(triton_request *request, uint32_t *count);
triton_error *TRITONBACKEND_RequestOutputName(triton_request *request, uint32_t index,
                                              const char **name);
triton_error *TRITONBACKEND_RequestRelease(triton_request *request, uint32_t flags);

/* Any result may be NULL. `bytes` is what was sent, which need not suit the shape. */
triton_error *TRITONBACKEND_InputProperties(triton_input *input, const char **name,
                                            triton_type *type, const int64_t **shape,
                                            uint32_t *rank, uint64_t *bytes, uint32_t *buffers);
/* `memory` and `device` go in as a wish, and come out as the fact; likewise for an output. */
triton_error *TRITONBACKEND_InputBuffer(triton_input *input, uint32_t index, const void **data,
                                        uint64_t *bytes, triton_memory *memory, int64_t *device);

triton_error *TRITONBACKEND_ResponseNew(triton_response **response, triton_request *request);
triton_error *TRITONBACKEND_ResponseOutput(triton_response *response, triton_output **output,
                                           const char *name, triton_type type, const int64_t *shape,
                                           uint32_t rank);
triton_error *TRITONBACKEND_OutputBuffer(triton_output *output, void **data, uint64_t bytes,
                                         triton_memory *memory, int64_t *device);
/* Takes the response, but not the error. */
triton_error *TRITONBACKEND_ResponseSend(triton_response *response, uint32_t flags,
                                         triton_error *error);

/* ---- The backend's ---- */

triton_error *TRITONBACKEND_Initialize(triton_backend *backend);
triton_error *TRITONBACKEND_GetBackendAttribute(triton_backend *backend,
                                                triton_attributes *attributes);
triton_error *TRITONBACKEND_ModelInitialize(triton_model *model);
/* Called after a failed TRITONBACKEND_ModelInitialize too. */
triton_error *TRITONBACKEND_ModelFinalize(triton_model *model);
/* Success takes the requests, and must answer and release each. An error leaves all to Triton. */
triton_error *TRITONBACKEND_ModelInstanceExecute(triton_instance *instance,
                                                 triton_request **requests, uint32_t count);

#pragma GCC visibility pop

#endif
