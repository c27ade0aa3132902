/* quern info */
#include <inttypes.h>
#include <stdio.h>

#include "cli/flags.h"
#include "cli/report.h"
#include "commands.h"

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void print_host(const quern_host *host)
{
    (void)printf("Quern %s\nInstruction set  %s\n", quern_version(), host->kernels);
    (void)printf("Topology         %d package%s, %d NUMA node%s, %d last-level cache%s, %d core%s, "
                 "%d CPU%s%s\n",
                 host->packages, plural(host->packages), host->numa_nodes, plural(host->numa_nodes),
                 host->caches, plural(host->caches), host->cores, plural(host->cores), host->cpus,
                 plural(host->cpus), host->pretend ? " (pretend: nothing is really pinned)" : "");
    if (host->quota_millicpus)
        (void)printf("CPU quota        %g CPUs\n", (double)host->quota_millicpus / 1000);
    else
        (void)puts("CPU quota        none");
}

/* Where a setting can come from, in words. */
struct sources {
    const char *variable, *openmp, *otherwise;
};

static void print_setting(const char *value, quern_origin origin, struct sources sources)
{
    const char *from = origin == QUERN_FROM_ENVIRONMENT ? "the environment"
                       : origin == QUERN_FROM_OPENMP    ? sources.openmp
                       : origin == QUERN_FROM_QUOTA     ? "the CPU quota"
                                                        : sources.otherwise;
    (void)printf("%-18s %-10s %s\n", sources.variable, value, from);
}

static void print_settings(const quern_config *config, const quern_origins *origins)
{
    char threads[24];
    char grain[24];
    (void)snprintf(threads, sizeof threads, "%" PRId32, config->threads);
    (void)snprintf(grain, sizeof grain, "%" PRId64, config->grain_size);
    const char *binding = "OMP_PROC_BIND or OMP_PLACES";
    (void)printf("\n%-18s %-10s %s\n", "Setting", "In force", "From");
    print_setting(threads, origins->threads,
                  (struct sources){"QUERN_NUM_THREADS", "OMP_NUM_THREADS",
                                   "default: one for each allowed core"});
    print_setting(name_of(pinning_names, (int)config->pinning), origins->pinning,
                  (struct sources){"QUERN_PINNING", binding,
                                   "default: compact if the team has its CPUs to itself"});
    print_setting(config->cpus, origins->cpus,
                  (struct sources){"QUERN_CPUS", binding, "default: the process's affinity"});
    print_setting(grain, origins->grain_size,
                  (struct sources){"QUERN_GRAIN_SIZE", NULL, "default: each kernel chooses"});
    print_setting(name_of(isa_names, (int)config->isa), origins->isa,
                  (struct sources){"QUERN_ISA", NULL, "default: the best of this CPU"});
    print_setting(origins->verbose == QUERN_FROM_DEFAULT ? "0" : "1", origins->verbose,
                  (struct sources){"QUERN_VERBOSE", NULL, "default"});
}

static bool print_places(const quern_config *config)
{
    if (config->pinning == QUERN_PIN_AUTO || config->pinning == QUERN_PIN_NONE) {
        (void)printf("\n%s, within CPUs %s.\n",
                     config->pinning == QUERN_PIN_AUTO ? "OpenMP places the threads"
                                                       : "No thread is pinned: each runs anywhere",
                     config->cpus);
        return true;
    }
    (void)puts("\nThread   CPU  Core  Cache  Node  Package  Kind");
    for (int32_t thread = 0; thread < config->threads; thread++) {
        quern_cpu cpu;
        if (!succeeded(quern_context_thread_cpu(NULL, thread, &cpu)))
            return false;
        (void)printf("%6d %5d %5d %6d %5d %8d %5d%s\n", thread, cpu.number, cpu.core, cpu.cache,
                     cpu.numa_node, cpu.package, cpu.kind,
                     thread ? "" : "  left free for the caller, which is not pinned");
    }
    return true;
}

int info_command(int argc, char **argv)
{
    const struct usage usage = {
        "",
        "Prints the instruction set, the topology of the allowed CPUs, the quota, every setting\n"
        "with where it came from, and each thread's place, as a program started here would have.",
        {NULL}};
    struct operands operands = parse_flags(&usage, argc, argv);
    if (operands.count)
        usage_error(argv[0], "info takes no argument, but got '%s'", operands.words[0]);
    quern_host host;
    quern_config config;
    quern_origins origins;
    if (!succeeded(quern_context_host(NULL, &host)) ||
        !succeeded(quern_context_config(NULL, &config)) ||
        !succeeded(quern_context_origins(NULL, &origins)))
        return EXIT_FAILURE;
    print_host(&host);
    print_settings(&config, &origins);
    return print_places(&config) ? EXIT_SUCCESS : EXIT_FAILURE;
}
