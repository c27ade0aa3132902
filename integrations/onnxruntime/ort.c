#include "ort.h"

#include <stdarg.h>
#include <stdio.h>

const OrtApi *ort;
const OrtEpApi *ort_ep;

OrtStatus *ort_connect(const OrtApiBase *base)
{
    const OrtApi *api = base->GetApi(API_VERSION);
    if (!api)
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "Quern needs ONNX Runtime 1.24 or later");
    if (api == ort)
        return NULL;
    if (ort)
        return api->CreateStatus(ORT_FAIL, "Quern's provider already serves another copy of ONNX "
                                           "Runtime in this process; give each its own file");
    ort_ep = api->GetEpApi();
    ort = api;
    return NULL;
}

OrtStatus *ort_error(OrtErrorCode code, const char *format, ...)
{
    char message[512] = "Quern: ";
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    return ort->CreateStatus(code, message);
}

OrtStatus *ort_out_of_memory(void)
{
    return ort_error(ORT_FAIL, "out of memory");
}

bool ort_ok(OrtStatus *status)
{
    if (!status)
        return true;
    ort->ReleaseStatus(status);
    return false;
}
