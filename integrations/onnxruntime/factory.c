/* The plug-in's two entry points, and the factory through which sessions get a provider. */
#include <quern/quern.h>

#include "provider.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED OrtStatus *CreateEpFactories(const char *name, const OrtApiBase *base,
                                      const OrtLogger *logger, OrtEpFactory **factories,
                                      size_t capacity, size_t *count);
EXPORTED OrtStatus *ReleaseEpFactory(OrtEpFactory *factory);

static const char *get_name(const OrtEpFactory *factory)
{
    (void)factory;
    return PROVIDER_NAME;
}

static const char *get_vendor(const OrtEpFactory *factory)
{
    (void)factory;
    return "Quern";
}

static uint32_t get_vendor_id(const OrtEpFactory *factory)
{
    (void)factory;
    return 0;
}

static const char *get_version(const OrtEpFactory *factory)
{
    (void)factory;
    return quern_version();
}

static OrtStatus *get_devices(OrtEpFactory *factory, const OrtHardwareDevice *const *hardware,
                              size_t hardware_count, OrtEpDevice **devices, size_t capacity,
                              size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < hardware_count && capacity && !*count; i++) {
        if (ort->HardwareDevice_Type(hardware[i]) == OrtHardwareDeviceType_CPU) {
            TRY(ort_ep->CreateEpDevice(factory, hardware[i], NULL, NULL, devices));
            *count = 1;
        }
    }
    return NULL;
}

static OrtStatus *create_provider(OrtEpFactory *factory, const OrtHardwareDevice *const *hardware,
                                  const OrtKeyValuePairs *const *metadata, size_t count,
                                  const OrtSessionOptions *options, const OrtLogger *logger,
                                  OrtEp **ep)
{
    (void)factory, (void)hardware, (void)metadata, (void)count, (void)options;
    return provider_create(logger, ep);
}

static void release_provider(OrtEpFactory *factory, OrtEp *ep)
{
    (void)factory;
    provider_destroy(ep);
}

/* Tensors stay in the CPU provider's memory, so nothing is copied and there are no streams. */
static OrtStatus *no_data_transfer(OrtEpFactory *factory, OrtDataTransferImpl **transfer)
{
    (void)factory;
    *transfer = NULL;
    return NULL;
}

static bool no_streams(const OrtEpFactory *factory)
{
    (void)factory;
    return false;
}

OrtStatus *CreateEpFactories(const char *name, const OrtApiBase *base, const OrtLogger *logger,
                             OrtEpFactory **factories, size_t capacity, size_t *count)
{
    (void)name, (void)logger;
    TRY(ort_connect(base));
    if (capacity < 1)
        return ort_error(ORT_INVALID_ARGUMENT, "there is no room for its factory");
    OrtEpFactory *factory = malloc(sizeof *factory);
    if (!factory)
        return ort_out_of_memory();
    *factory = (OrtEpFactory){.ort_version_supported = API_VERSION,
                              .GetName = get_name,
                              .GetVendor = get_vendor,
                              .GetVendorId = get_vendor_id,
                              .GetVersion = get_version,
                              .GetSupportedDevices = get_devices,
                              .CreateEp = create_provider,
                              .ReleaseEp = release_provider,
                              .CreateDataTransfer = no_data_transfer,
                              .IsStreamAware = no_streams};
    factories[0] = factory;
    *count = 1;
    return NULL;
}

OrtStatus *ReleaseEpFactory(OrtEpFactory *factory)
{
    free(factory);
    return NULL;
}
