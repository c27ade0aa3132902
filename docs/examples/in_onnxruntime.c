/* Runs a model's Resize on Quern: in_onnxruntime libonnxruntime_providers_quern.so enlarge.onnx
 * That model is one linear Resize, from a float x of [1, 1, 2, 2] to a y of [1, 1, 4, 4]. */
#include <onnxruntime_c_api.h>
#include <stdio.h>

static const OrtApi *ort;

static void require(OrtStatus *status)
{
    if (!status)
        return;
    fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
    exit(1);
}

static void print_output(OrtSession *session)
{
    float pixels[] = {0, 16, 32, 64};
    int64_t shape[] = {1, 1, 2, 2};
    OrtMemoryInfo *memory = NULL;
    OrtValue *x = NULL, *y = NULL;
    require(ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &memory));
    require(ort->CreateTensorWithDataAsOrtValue(memory, pixels, sizeof pixels, shape, 4,
                                                ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &x));
    require(ort->Run(session, NULL, (const char *[]){"x"}, (const OrtValue *[]){x}, 1,
                     (const char *[]){"y"}, 1, &y));
    const float *enlarged = NULL;
    require(ort->GetTensorData(y, (const void **)&enlarged));
    for (int i = 0; i < 16; i++)
        printf("%4.1f%c", (double)enlarged[i], i % 4 == 3 ? '\n' : ' ');
    ort->ReleaseValue(y);
    ort->ReleaseValue(x);
    ort->ReleaseMemoryInfo(memory);
}

/* Of the providers that are registered, a session uses those that its options name. */
static void add_quern(OrtEnv *env, OrtSessionOptions *options)
{
    const OrtEpDevice *const *devices = NULL;
    size_t count = 0;
    require(ort->GetEpDevices(env, &devices, &count));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(ort->EpDevice_EpName(devices[i]), "QuernExecutionProvider") == 0)
            require(ort->SessionOptionsAppendExecutionProvider_V2(options, env, &devices[i], 1,
                                                                  NULL, NULL, 0));
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s PROVIDER.so MODEL.onnx\n", argv[0]);
        return 2;
    }
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *env = NULL;
    require(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "example", &env));

    /* Once in a process. A relative path would start at ONNX Runtime's own folder. */
    char *provider = realpath(argv[1], NULL);
    require(ort->RegisterExecutionProviderLibrary(env, "quern", provider ? provider : argv[1]));
    free(provider);

    OrtSessionOptions *options = NULL;
    require(ort->CreateSessionOptions(&options));
    add_quern(env, options);
    /* Only to prove that Quern runs the node. Leave it out for a model with other operators. */
    require(ort->AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback", "1"));

    OrtSession *session = NULL;
    require(ort->CreateSession(env, argv[2], options, &session));
    print_output(session);
    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
    ort->ReleaseEnv(env);
    return 0;
}
