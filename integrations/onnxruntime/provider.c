#include "provider.h"

#include <stdio.h>

#include "choose.h"
#include "kernel.h"

struct provider {
    OrtEp ep;
    const OrtLogger *logger;
    quern_context *context; /* of one thread, the caller's: it only chooses the kernels */
};

static const char *get_name(const OrtEp *ep)
{
    (void)ep;
    return PROVIDER_NAME;
}

static OrtStatus *log_declined(const struct provider *provider, const OrtNode *node,
                               const char *reason)
{
    const char *name = NULL;
    char message[512];
    TRY(ort->Node_GetName(node, &name));
    snprintf(message, sizeof message, "Quern declines Resize \"%.200s\": %s", name, reason);
    return ort->Logger_LogMessage(provider->logger, ORT_LOGGING_LEVEL_INFO, message, __FILE__,
                                  __LINE__, __func__);
}

static OrtStatus *consider(const struct provider *provider, const OrtNode *node,
                           OrtEpGraphSupportInfo *support)
{
    if (!node_is(node, "Resize") || node_is_taken(node))
        return NULL;
    struct group group;
    const char *reason = choose_group(provider->context, node, &group);
    if (reason)
        return log_declined(provider, node, reason);
    const OrtNode *nodes[] = {group.resize, group.before, group.after};
    return ort_ep->EpGraphSupportInfo_AddNodesToFuse(support, nodes, group.after ? 3 : 1, NULL);
}

static OrtStatus *get_capability(OrtEp *ep, const OrtGraph *graph, OrtEpGraphSupportInfo *support)
{
    const OrtNode **nodes = NULL;
    size_t count = 0;
    OrtStatus *status = graph_nodes(graph, &nodes, &count);
    for (size_t i = 0; i < count && !status; i++)
        status = consider((struct provider *)ep, nodes[i], support);
    free(nodes);
    return status;
}

/* ONNX Runtime releases the kernels that were made, even if a later one fails. */
static OrtStatus *compile(OrtEp *ep, const OrtGraph **graphs, const OrtNode **fused, size_t count,
                          OrtNodeComputeInfo **kernels, OrtNode **context_nodes)
{
    (void)context_nodes;
    for (size_t i = 0; i < count; i++)
        TRY(kernel_create(((struct provider *)ep)->context, graphs[i], fused[i], &kernels[i]));
    return NULL;
}

static void release_kernels(OrtEp *ep, OrtNodeComputeInfo **kernels, size_t count)
{
    (void)ep;
    for (size_t i = 0; i < count; i++)
        kernel_destroy(kernels[i]);
}

OrtStatus *provider_create(const OrtLogger *logger, OrtEp **result)
{
    struct provider *provider = malloc(sizeof *provider);
    if (!provider)
        return ort_out_of_memory();
    *provider = (struct provider){.ep = {.ort_version_supported = API_VERSION,
                                         .GetName = get_name,
                                         .GetCapability = get_capability,
                                         .Compile = compile,
                                         .ReleaseNodeComputeInfos = release_kernels},
                                  .logger = logger};
    quern_config config = {.threads = 1, .pinning = QUERN_PIN_NONE};
    if (quern_context_create(&config, &provider->context) != QUERN_OK) {
        free(provider);
        return ort_error(ORT_EP_FAIL, "%s", quern_last_error());
    }
    *result = &provider->ep;
    return NULL;
}

void provider_destroy(OrtEp *ep)
{
    struct provider *provider = (struct provider *)ep;
    quern_context_destroy(provider->context);
    free(provider);
}
