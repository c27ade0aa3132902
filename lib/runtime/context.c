#include "runtime/context_state.h"

#include <pthread.h>
#include <unistd.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"
#include "parallel/host/placement.h"
#include "parallel/host/quota.h"
#include "parallel/openmp.h"
#include "parallel/process.h"
#include "parallel/scratch.h"

/* About what it takes to wake a thread: waiting awake any longer cannot pay. */
enum { SPIN_NS = 100000 };

static _Atomic(quern_context *) default_context;

static quern_status out_of_memory(void)
{
    return FAIL(QUERN_OUT_OF_MEMORY, "out of memory while making a context");
}

static quern_status choose_kernels(quern_context *context)
{
    quern_config *config = &context->settings.config;
    /* The first call fills the tables, and the lock keeps a fork out of that. */
    quern_process_lock();
    context->kernels = quern_kernels_for(config->isa);
    const struct kernels *best = quern_kernels_for(QUERN_ISA_AUTO);
    quern_process_unlock();
    if (!context->kernels)
        return FAIL(QUERN_UNSUPPORTED, "%s is %s, which this CPU lacks; the best that it has is %s",
                    context->settings.origins.isa == QUERN_FROM_CONFIG ? "config.isa" : "QUERN_ISA",
                    quern_isa_word(config->isa), quern_isa_word(best->isa));
    config->isa = context->kernels->isa;
    return QUERN_OK;
}

/* The default context serves the whole process, so a pinned thread that happens to call first must
 * not narrow it: it has the main thread's CPUs too. */
static void read_affinity(struct cpu_set *set, bool with_main_thread)
{
    quern_affinity_get(0, set);
    struct cpu_set of_main_thread;
    if (with_main_thread && quern_affinity_get(getpid(), &of_main_thread))
        quern_cpus_unite(set, &of_main_thread);
}

/* OpenMP binds the main thread to one place, and then its affinity says nothing of the process's.
 * Any other affinity is the host's own choice, and may be newer than the places. */
static void read_allowed_cpus(struct settings *settings, bool is_default, struct cpu_set *allowed)
{
    struct cpu_set places;
    bool binds_main = false;
    settings->openmp_binds = settings->openmp_binds && quern_openmp_places(&places, &binds_main);
    read_affinity(allowed, is_default || settings->openmp_binds);
    if (!settings->openmp_binds)
        return;
    if (!binds_main)
        quern_cpus_intersect(&places, allowed);
    if (quern_cpus_count(&places))
        *allowed = places;
}

/* Every CPU, where the topology is a pretend one or the affinity cannot be read. */
static void keep_known_cpus(struct cpu_domain *domain)
{
    const struct topology *topology = domain->topology;
    struct cpu_set known = {0};
    for (int i = 0; i < topology->count; i++)
        quern_cpus_add(&known, topology->cpus[i].number);
    quern_cpus_intersect(&domain->allowed, &known);
    if (topology->pretend || !quern_cpus_count(&domain->allowed))
        domain->allowed = known;
}

static quern_status refuse_cpus(const quern_context *context)
{
    char *allowed = quern_cpus_format(&context->domain.allowed);
    if (!allowed)
        return out_of_memory();
    quern_set_error("%s is \"%.100s\"; it must hold one of the allowed CPUs, which are %s",
                    context->settings.origins.cpus == QUERN_FROM_CONFIG ? "config.cpus"
                                                                        : "QUERN_CPUS",
                    context->settings.config.cpus, allowed);
    free(allowed);
    return QUERN_INVALID_ARGUMENT;
}

static quern_status choose_cpus(quern_context *context, bool is_default)
{
    struct settings *settings = &context->settings;
    struct cpu_domain *domain = &context->domain;
    domain->topology = quern_host_topology();
    if (!domain->topology)
        return out_of_memory();
    read_allowed_cpus(settings, is_default, &domain->allowed);
    keep_known_cpus(domain);
    domain->follows_only_thread = is_default && !settings->openmp_binds;
    if (settings->config.cpus) {
        quern_cpus_intersect(&settings->cpus, &domain->allowed);
        if (!quern_cpus_count(&settings->cpus))
            return refuse_cpus(context);
        domain->allowed = settings->cpus;
    } else if (settings->openmp_binds) {
        settings->origins.cpus = QUERN_FROM_OPENMP;
    }
    settings->config.cpus = context->cpu_list = quern_cpus_format(&domain->allowed);
    return context->cpu_list ? QUERN_OK : out_of_memory();
}

static void choose_threads(struct settings *settings, int cores, int64_t quota)
{
    if (settings->config.threads)
        return;
    settings->config.threads = cores;
    if (quota && ceil_div(quota, 1000) < cores) {
        settings->config.threads = (int32_t)ceil_div(quota, 1000);
        settings->origins.threads = QUERN_FROM_QUOTA;
    }
}

/* Two processes that each pinned a few threads would choose the same cores, and leave the rest
 * idle. Pinning stays QUERN_PIN_AUTO only where it is left to OpenMP. */
static void choose_pinning(struct settings *settings, const struct topology_counts *counts)
{
    quern_config *config = &settings->config;
    if (config->pinning != QUERN_PIN_AUTO)
        return;
    if (settings->openmp_binds || settings->openmp_unbinds) {
        config->pinning = settings->openmp_binds ? QUERN_PIN_AUTO : QUERN_PIN_NONE;
        settings->origins.pinning = QUERN_FROM_OPENMP;
        return;
    }
    bool owns_cpus =
        settings->origins.cpus != QUERN_FROM_DEFAULT || config->threads >= counts->cores;
    bool fits = config->threads > 1 && config->threads <= counts->cpus;
    config->pinning = owns_cpus && fits ? QUERN_PIN_COMPACT : QUERN_PIN_NONE;
}

static quern_status make_team(quern_context *context, int cpus)
{
    const quern_config *config = &context->settings.config;
    struct cpu_domain *domain = &context->domain;
    domain->openmp_binds = config->pinning == QUERN_PIN_AUTO;
    if (config->pinning == QUERN_PIN_COMPACT || config->pinning == QUERN_PIN_SPREAD) {
        domain->cpus = quern_assign_cpus(domain->topology, &domain->allowed,
                                         config->pinning == QUERN_PIN_SPREAD ? PLACEMENT_SPREAD
                                                                             : PLACEMENT_COMPACT,
                                         config->threads);
        if (!domain->cpus)
            return out_of_memory();
    }
    if (config->threads == 1)
        return QUERN_OK;
    /* With more threads than CPUs, one that spins keeps another from working. */
    bool spins = config->threads <= cpus && !context->settings.openmp_passive;
    struct team_spec spec = {.threads = config->threads,
                             .domain = domain,
                             .spin_ns = spins ? SPIN_NS : 0,
                             .sized_stacks = context->settings.openmp_sizes_stacks};
    context->pool = quern_pool_create(&spec);
    return context->pool ? QUERN_OK : out_of_memory();
}

static quern_status set_up(quern_context *context, const quern_config *config, bool is_default)
{
    TRY(quern_settings_read(config, &context->settings));
    TRY(choose_kernels(context));
    TRY(choose_cpus(context, is_default));
    struct topology_counts counts =
        quern_topology_count(context->domain.topology, &context->domain.allowed);
    context->quota = quern_cpu_quota("");
    choose_threads(&context->settings, counts.cores, context->quota);
    choose_pinning(&context->settings, &counts);
    return make_team(context, counts.cpus);
}

static quern_status create(const quern_config *config, bool is_default, quern_context **result)
{
    quern_context *context = calloc(1, sizeof *context);
    if (!context)
        return out_of_memory();
    /* hwloc and OpenMP compute in floating point, and the caller may have traps enabled. */
    fp_mode mode = quern_fp_enter();
    /* They also read files, and a thread that was cancelled there would keep its locks. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    quern_status status = set_up(context, config, is_default);
    pthread_setcancelstate(cancel_state, NULL);
    quern_fp_leave(mode);
    if (status == QUERN_OK)
        *result = context;
    else
        quern_context_destroy(context);
    return status;
}

quern_status quern_context_create(const quern_config *config, quern_context **context)
{
    if (!context)
        return FAIL(QUERN_INVALID_ARGUMENT, "context is NULL; it must point to the result");
    return create(config, false, context);
}

void quern_context_destroy(quern_context *context)
{
    /* Once the process is exiting, its threads are left to end with it. */
    if (!context || !quern_process_hold_exit())
        return;
    quern_pool_destroy(context->pool);
    quern_process_release_exit();
    quern_caller_scratch_free();
    free(context->domain.cpus);
    free(context->cpu_list);
    free(context);
}

/* Threads that come first together each make one, and all but one drop theirs. That needs no lock
 * for a fork to catch, and costs little, since an unused context has no threads. */
quern_status quern_context_resolve(quern_context **context)
{
    if (*context || (*context = atomic_load(&default_context)))
        return QUERN_OK;
    quern_context *made = NULL;
    TRY(create(NULL, true, &made));
    if (atomic_compare_exchange_strong(&default_context, context, made))
        *context = made;
    else
        quern_context_destroy(made);
    return QUERN_OK;
}

const struct kernels *quern_context_kernels(const quern_context *context)
{
    return context->kernels;
}

bool quern_context_is_verbose(const quern_context *context)
{
    return context->settings.verbose;
}
