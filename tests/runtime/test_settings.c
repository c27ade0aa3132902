/* A context's settings: the config, then the environment, then the host. */
#include <stdio.h>
#include <unistd.h>

#include "parallel/harness.h"
#include "simd/kernels.h"

TestSuite(settings, .init = clear_environment);

static quern_config in_force;
static quern_origins origins;

static void try_config(quern_config config)
{
    static quern_context *context; /* kept, because in_force.cpus is its own */
    quern_context_destroy(context);
    context = make_context(config);
    ASSERT_OK(quern_context_config(context, &in_force));
    ASSERT_OK(quern_context_origins(context, &origins));
}

Test(settings, variables_fill_the_zero_fields_whatever_their_case_and_spaces)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    setenv("QUERN_NUM_THREADS", " 5 ", 1);
    setenv("QUERN_PINNING", "\tSpread", 1);
    setenv("QUERN_ISA", "SCALAR ", 1);
    setenv("QUERN_GRAIN_SIZE", "5000000000", 1);
    setenv("QUERN_CPUS", " 9 , 2 - 4,8, 3,250-300 ", 1);
    try_config((quern_config){0});
    cr_expect(in_force.threads == 5 && in_force.pinning == QUERN_PIN_SPREAD &&
              in_force.isa == QUERN_ISA_SCALAR && in_force.grain_size == 5000000000);
    cr_expect_str_eq(in_force.cpus, "2-4,8-9,250-255");
    quern_origin from = QUERN_FROM_ENVIRONMENT;
    cr_expect_arr_eq(&origins, (&(quern_origins){from, from, from, from, from, 0, {0}}),
                     sizeof origins);
}

Test(settings, a_field_overrides_its_variable_even_a_bad_one)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    setenv("QUERN_NUM_THREADS", "5", 1);
    setenv("QUERN_PINNING", "tight", 1);
    setenv("QUERN_GRAIN_SIZE", "7", 1);
    setenv("QUERN_CPUS", "1", 1);
    try_config((quern_config){3, QUERN_PIN_NONE, QUERN_ISA_SCALAR, 9, "6", {0}});
    cr_expect(in_force.threads == 3 && in_force.pinning == QUERN_PIN_NONE &&
              in_force.grain_size == 9);
    cr_expect_str_eq(in_force.cpus, "6");
    quern_origin from = QUERN_FROM_CONFIG;
    cr_expect_arr_eq(&origins, (&(quern_origins){from, from, from, from, from, 0, {0}}),
                     sizeof origins);
}

Test(settings, a_blank_variable_is_unset)
{
    setenv("QUERN_NUM_THREADS", "", 1);
    setenv("QUERN_PINNING", "  ", 1);
    setenv("QUERN_ISA", "", 1);
    setenv("QUERN_GRAIN_SIZE", " ", 1);
    setenv("QUERN_CPUS", "", 1);
    setenv("QUERN_VERBOSE", "", 1);
    try_config((quern_config){0});
    cr_expect_eq(in_force.isa, quern_kernels_for(QUERN_ISA_AUTO)->isa);
    cr_expect_eq(in_force.grain_size, 0);
    cr_expect_eq(origins.cpus, QUERN_FROM_DEFAULT);
    struct cpu_set cpus;
    cr_assert(quern_cpus_parse(in_force.cpus, &cpus));
    cr_expect(same_cpus(cpus, affinity_of(0)));
}

Test(settings, a_bad_variable_is_refused_by_name)
{
    static const char *const bad[][2] = {
        {"QUERN_NUM_THREADS", "four"},  {"QUERN_NUM_THREADS", "-1"},
        {"QUERN_NUM_THREADS", "1 2"},   {"QUERN_NUM_THREADS", "4097"},
        {"QUERN_GRAIN_SIZE", "1e6"},    {"QUERN_GRAIN_SIZE", "99999999999999999999"},
        {"QUERN_PINNING", "compacter"}, {"QUERN_PINNING", "1"},
        {"QUERN_ISA", "avx"},           {"QUERN_VERBOSE", "loud"},
        {"QUERN_CPUS", "3-1"},          {"QUERN_CPUS", "0-"},
        {"QUERN_CPUS", "0,"},           {"QUERN_CPUS", "0 1"},
        {"QUERN_CPUS", "0-4096"},       {"QUERN_CPUS", "4095"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        setenv(bad[i][0], bad[i][1], 1);
        char words[100];
        (void)snprintf(words, sizeof words, "%s is \"%s\"; it must", bad[i][0], bad[i][1]);
        quern_context *context = NULL;
        EXPECT_REFUSED(quern_context_create(NULL, &context), QUERN_INVALID_ARGUMENT, words);
        cr_expect_null(context);
        EXPECT_REFUSED(quern_context_config(NULL, &in_force), QUERN_INVALID_ARGUMENT, words);
        unsetenv(bad[i][0]);
    }
    ASSERT_OK(quern_context_config(NULL, &in_force));
}

Test(settings, a_bad_field_is_refused_by_name)
{
    static const struct {
        quern_config config;
        const char *words;
    } bad[] = {{{.threads = -2}, "config.threads is -2"},
               {{.threads = 4097}, "config.threads is 4097"},
               {{.pinning = (quern_pinning)4}, "config.pinning is 4"},
               {{.isa = (quern_isa)-1}, "config.isa is -1"},
               {{.grain_size = -1}, "config.grain_size is -1"},
               {{.cpus = "all"}, "config.cpus is \"all\""},
               {{.cpus = "4095"}, "one of the allowed CPUs"},
               {{.reserved = {[7] = 1}}, "config.reserved[7]"}};
    quern_context *context = NULL;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_REFUSED(quern_context_create(&bad[i].config, &context), QUERN_INVALID_ARGUMENT,
                       bad[i].words);
    EXPECT_REFUSED(quern_context_create(NULL, NULL), QUERN_INVALID_ARGUMENT, "context is NULL");
    EXPECT_REFUSED(quern_context_config(NULL, NULL), QUERN_INVALID_ARGUMENT, "config is NULL");
    EXPECT_REFUSED(quern_context_origins(NULL, NULL), QUERN_INVALID_ARGUMENT, "origins is NULL");
    EXPECT_REFUSED(quern_context_host(NULL, NULL), QUERN_INVALID_ARGUMENT, "host is NULL");
    EXPECT_REFUSED(quern_context_thread_cpu(NULL, 0, NULL), QUERN_INVALID_ARGUMENT, "cpu is NULL");
}

Test(settings, an_instruction_set_that_the_cpu_lacks_is_refused_by_name)
{
    bool has_neon = quern_kernels_for(QUERN_ISA_NEON);
    quern_context *context = NULL;
    quern_config config = {.isa = has_neon ? QUERN_ISA_AVX2 : QUERN_ISA_NEON};
    EXPECT_REFUSED(quern_context_create(&config, &context), QUERN_UNSUPPORTED, "config.isa is");
    setenv("QUERN_ISA", has_neon ? "avx2" : "neon", 1);
    EXPECT_REFUSED(quern_context_create(NULL, &context), QUERN_UNSUPPORTED,
                   has_neon ? "QUERN_ISA is avx2" : "QUERN_ISA is neon");
}

Test(settings, omp_num_threads_comes_second_and_is_ignored_when_bad)
{
    try_config((quern_config){0});
    int32_t for_host = in_force.threads;
    setenv("OMP_NUM_THREADS", " 301, 2", 1);
    try_config((quern_config){0});
    cr_expect(in_force.threads == 301 && origins.threads == QUERN_FROM_OPENMP);
    setenv("QUERN_NUM_THREADS", "3", 1);
    try_config((quern_config){0});
    cr_expect_eq(in_force.threads, 3);
    unsetenv("QUERN_NUM_THREADS");
    static const char *const bad[] = {"0", "-4", "many", "301x", "1000000"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        setenv("OMP_NUM_THREADS", bad[i], 1);
        try_config((quern_config){0});
        cr_expect_eq(in_force.threads, for_host, "OMP_NUM_THREADS is %s", bad[i]);
    }
}

Test(settings, each_new_context_reads_the_callers_affinity)
{
    try_config((quern_config){0});
    pin_self();
    try_config((quern_config){0});
    struct cpu_set cpus;
    cr_assert(quern_cpus_parse(in_force.cpus, &cpus));
    cr_expect(same_cpus(cpus, affinity_of(0)));
    cr_expect_eq(in_force.threads, 1);
}

/* What logging a plan writes to standard error. */
static const char *logged(void)
{
    static char text[256];
    quern_context *context =
        make_context((quern_config){.threads = 4, .isa = QUERN_ISA_SCALAR, .grain_size = 400});
    int ends[2];
    int saved = dup(STDERR_FILENO);
    cr_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    quern_schedule_log(context, "blend",
                       &(struct task){.rows = 99, .row_elements = 10, .row_cost = 50});
    dup2(saved, STDERR_FILENO);
    close(ends[1]);
    text[max64(read(ends[0], text, sizeof text - 1), 0)] = '\0';
    quern_context_destroy(context);
    return text;
}

Test(settings, verbose_logs_the_kernel_grain_and_threads)
{
    cr_expect_str_empty(logged());
    setenv("QUERN_VERBOSE", "1", 1);
    cr_expect_str_eq(logged(), "quern: kernel blend (scalar), 99 rows of 10 elements, "
                               "grain 400 (given), threads 3 of 4\n");
}
