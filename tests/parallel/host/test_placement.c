/* Placement, on hosts that hwloc pretends. */
#include <hwloc.h>

#include "parallel/harness.h"
#include "parallel/host/placement.h"

TestSuite(placement, .init = clear_environment);

static hwloc_topology_t pretend(const char *description)
{
    hwloc_topology_t hwloc = NULL;
    cr_assert_eq(hwloc_topology_init(&hwloc), 0);
    cr_assert_eq(hwloc_topology_set_synthetic(hwloc, description), 0);
    cr_assert_eq(hwloc_topology_load(hwloc), 0);
    return hwloc;
}

/* Ends `hwloc`. The result is to be freed. */
static struct cpu *assign(hwloc_topology_t hwloc, const char *allowed, enum placement placement,
                          int threads)
{
    struct topology *topology = quern_topology_from_hwloc(hwloc);
    hwloc_topology_destroy(hwloc);
    struct cpu_set set;
    cr_assert(quern_cpus_parse(allowed, &set));
    struct cpu *cpus = quern_assign_cpus(topology, &set, placement, threads);
    cr_assert_not_null(cpus);
    free(topology);
    return cpus;
}

static void expect_order(hwloc_topology_t hwloc, const char *allowed, enum placement placement,
                         const int *expected, int threads)
{
    struct cpu *cpus = assign(hwloc, allowed, placement, threads);
    for (int i = 0; i < threads; i++)
        cr_expect_eq(cpus[i].number, expected[i], "thread %d is on CPU %d, not %d", i,
                     cpus[i].number, expected[i]);
    free(cpus);
}

#define EXPECT_ORDER(hwloc, allowed, placement, ...)                                               \
    expect_order(hwloc, allowed, placement, (const int[]){__VA_ARGS__},                            \
                 COUNT_OF(((const int[]){__VA_ARGS__})))

Test(placement, compact_fills_each_cache_and_package_before_the_next)
{
    struct cpu *cpus = assign(pretend(BIG_HOST), "0-255", PLACEMENT_COMPACT, 256);
    for (int thread = 0; thread < 256; thread++) {
        int core = thread % 128;
        cr_assert_eq(cpus[thread].number, 2 * core + thread / 128);
        cr_assert_eq(cpus[thread].core, core);
        cr_assert_eq(cpus[thread].cache, core / 8);
        cr_assert_eq(cpus[thread].node, core / 64);
        cr_assert_eq(cpus[thread].package, core / 64);
    }
    free(cpus);
}

Test(placement, spread_keeps_packages_caches_and_cores_level_at_every_count)
{
    struct cpu *cpus = assign(pretend(BIG_HOST), "0-255", PLACEMENT_SPREAD, 256);
    int on_package[2] = {0};
    int on_cache[16] = {0};
    int on_core[128] = {0};
    int on_cpu[256] = {0};
    for (int thread = 0; thread < 256; thread++) {
        cr_assert_eq(on_package[cpus[thread].package]++, thread / 2);
        cr_assert_eq(on_cache[cpus[thread].cache]++, thread / 16);
        cr_assert_eq(on_core[cpus[thread].core]++, thread / 128);
        cr_assert_eq(on_cpu[cpus[thread].number]++, 0);
    }
    free(cpus);
}

Test(placement, spread_takes_every_numa_node_before_a_second_cache_of_one)
{
    EXPECT_ORDER(pretend("pack:2 group:2 [numa] l3:2 core:2 pu:1"), "0-15", PLACEMENT_SPREAD, 0, 8,
                 4, 12, 2, 10, 6, 14, 1, 9);
    /* Sub-NUMA clustering: two nodes under one cache. */
    EXPECT_ORDER(pretend("pack:1 l3:1 group:2 [numa] core:2 pu:1"), "0-3", PLACEMENT_SPREAD, 0, 2,
                 1, 3);
}

Test(placement, smt_siblings_come_last_however_they_are_numbered)
{
    EXPECT_ORDER(pretend("core:4 pu:2"), "0-7", PLACEMENT_COMPACT, 0, 2, 4, 6, 1, 3, 5, 7);
    EXPECT_ORDER(pretend("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)"), "0-7", PLACEMENT_COMPACT, 0, 1, 2,
                 3, 4, 5, 6, 7);
    EXPECT_ORDER(pretend("core:2 pu:4"), "0-7", PLACEMENT_SPREAD, 0, 4, 1, 5, 2, 6, 3, 7);
}

/* Four slow cores, 0, 2, 4 and 6, and then four fast ones with SMT, 8 to 15, under two caches. */
static hwloc_topology_t hybrid(void)
{
    hwloc_topology_t hwloc = pretend("pack:1 l3:4 core:2 pu:2");
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(set, "0,2,4,6,8-15");
    cr_assert_eq(hwloc_topology_restrict(hwloc, set, 0), 0);
    hwloc_bitmap_list_sscanf(set, "0,2,4,6");
    cr_assert_eq(hwloc_cpukinds_register(hwloc, set, 0, 0, NULL, 0), 0);
    hwloc_bitmap_list_sscanf(set, "8-15");
    cr_assert_eq(hwloc_cpukinds_register(hwloc, set, 1, 0, NULL, 0), 0);
    hwloc_bitmap_free(set);
    return hwloc;
}

Test(placement, a_hybrid_cpu_gives_fast_cores_then_slow_ones_then_siblings)
{
    EXPECT_ORDER(hybrid(), "0-15", PLACEMENT_COMPACT, 8, 10, 12, 14, 0, 2, 4, 6, 9, 11, 13, 15);
    EXPECT_ORDER(hybrid(), "0-15", PLACEMENT_SPREAD, 8, 12, 10, 14, 0, 4, 2, 6, 9, 13, 11, 15);
}

/* Four cores, of which hwloc makes and ranks a kind for each value of `name`. Gives the CPUs of a
 * compact team as the digits of a number. */
static int order_of_kinds(char *name, char *const values[4])
{
    hwloc_topology_t hwloc = pretend("pack:1 core:4 pu:1");
    for (unsigned cpu = 0; cpu < 4; cpu++) {
        hwloc_bitmap_t alike = hwloc_bitmap_alloc();
        for (unsigned other = 0; other < 4; other++) {
            if (!strcmp(values[other], values[cpu]))
                hwloc_bitmap_set(alike, other);
        }
        struct hwloc_info_s info = {name, values[cpu]};
        cr_assert_eq(hwloc_cpukinds_register(hwloc, alike, -1, 1, &info, 0), 0);
        hwloc_bitmap_free(alike);
    }
    struct cpu *cpus = assign(hwloc, "0-3", PLACEMENT_COMPACT, 4);
    int order = 0;
    for (int thread = 0; thread < 4; thread++)
        order = 10 * order + cpus[thread].number;
    free(cpus);
    return order;
}

Test(placement, only_a_real_difference_in_kind_reorders_cores)
{
    char *top = "FrequencyMaxMHz";
    cr_expect_eq(order_of_kinds(top, (char *[]){"3690", "3720", "3700", "3730"}), 123);
    cr_expect_eq(order_of_kinds(top, (char *[]){"4800", "4800", "5200", "5200"}), 123);
    cr_expect_eq(order_of_kinds(top, (char *[]){"3500", "4900", "3520", "4950"}), 1302);
    char *base = "FrequencyBaseMHz";
    cr_expect_eq(order_of_kinds(base, (char *[]){"2000", "2020", "1200", "2010"}), 132);
    char *types[] = {"IntelAtom", "IntelAtom", "IntelCore", "IntelCore"};
    cr_expect_eq(order_of_kinds("CoreType", types), 2301);
}

Test(placement, a_restricted_cpuset_is_never_left)
{
    /* 5 and 131 are second siblings, but the only allowed CPUs of their cores. */
    const char *allowed = "5,16-19,131";
    EXPECT_ORDER(pretend(BIG_HOST), allowed, PLACEMENT_COMPACT, 5, 16, 18, 131, 17, 19, 5, 16);
    EXPECT_ORDER(pretend(BIG_HOST), allowed, PLACEMENT_SPREAD, 5, 131, 16, 18, 17, 19, 5, 131);
}

static quern_config settings_of(quern_config asked)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    quern_context *context = make_context(asked);
    ASSERT_OK(quern_context_config(context, &asked));
    quern_context_destroy(context);
    return asked;
}

Test(placement, auto_pins_only_where_no_sibling_process_can_collide)
{
    cr_expect_eq(settings_of((quern_config){.threads = 127}).pinning, QUERN_PIN_NONE);
    cr_expect_eq(settings_of((quern_config){.threads = 128}).pinning, QUERN_PIN_COMPACT);
    cr_expect_eq(settings_of((quern_config){.threads = 257}).pinning, QUERN_PIN_NONE);
    cr_expect_eq(settings_of((quern_config){.threads = 2, .cpus = "0-15"}).pinning,
                 QUERN_PIN_COMPACT);
    setenv("OMP_PROC_BIND", "False", 1);
    cr_expect_eq(settings_of((quern_config){.threads = 128}).pinning, QUERN_PIN_NONE);
}

Test(placement, a_context_reports_its_host_and_its_cpus)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    quern_context *context =
        make_context((quern_config){.threads = 3, .pinning = QUERN_PIN_SPREAD, .cpus = "96-159"});
    quern_host host;
    ASSERT_OK(quern_context_host(context, &host));
    cr_expect(host.pretend && host.packages == 2 && host.numa_nodes == 2 && host.caches == 4 &&
              host.cores == 32 && host.cpus == 64);
    quern_cpu cpu;
    ASSERT_OK(quern_context_thread_cpu(context, 1, &cpu));
    cr_expect(cpu.number == 128 && cpu.package == 1 && cpu.numa_node == 1 && cpu.cache == 8 &&
              cpu.core == 64 && cpu.kind == 0);
    EXPECT_REFUSED(quern_context_thread_cpu(context, 3, &cpu), QUERN_INVALID_ARGUMENT,
                   "thread is 3; it must be from 0 to 2");
    cr_expect(gather(context, 3, NULL, NULL));
    quern_context_destroy(context);
}

Test(placement, the_default_is_a_thread_for_each_physical_core_within_the_quota)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    quern_host host;
    quern_config config;
    ASSERT_OK(quern_context_host(NULL, &host));
    ASSERT_OK(quern_context_config(NULL, &config));
    cr_assert_eq(host.cores, 128);
    cr_expect_str_eq(config.cpus, "0-255");
    cr_expect_eq(config.threads,
                 host.quota_millicpus ? min64(128, ceil_div(host.quota_millicpus, 1000)) : 128);
}
