/* ONNX Runtime's functions, which the provider is handed when it is loaded, and its errors. */
#ifndef QUERN_ONNXRUNTIME_ORT_H
#define QUERN_ONNXRUNTIME_ORT_H

#include <onnxruntime_c_api.h>

/* Newer headers must not raise the oldest release that loads the provider, which is 1.24. */
enum { API_VERSION = 24 };

extern const OrtApi *ort;
extern const OrtEpApi *ort_ep;

/* Sets those two. */
OrtStatus *ort_connect(const OrtApiBase *base);

__attribute__((format(printf, 2, 3))) OrtStatus *ort_error(OrtErrorCode code, const char *format,
                                                           ...);
OrtStatus *ort_out_of_memory(void);
/* For calls whose failure needs no report. Releases the status. */
bool ort_ok(OrtStatus *status);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        OrtStatus *failure = (call);                                                               \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

#endif
