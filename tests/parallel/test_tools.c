/* quern info and quern tune, run as a user runs them. */
#include <stdio.h>

#include "command/harness.h"
#include "environment.h"
#include "tune/trial.h"

static void set_up(void)
{
    clear_environment();
    enter_scratch();
}

TestSuite(tools, .init = set_up, .fini = leave_scratch);

static void expect_printed(const struct outcome *outcome, const char *words)
{
    cr_expect(strstr(outcome->out, words), "no '%s' in:\n%s", words, outcome->out);
}

Test(tools, info_shows_the_host_each_setting_and_each_place)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    setenv("OMP_NUM_THREADS", "3", 1);
    setenv("QUERN_PINNING", "spread", 1);
    setenv("QUERN_ISA", "scalar", 1);
    struct outcome outcome = quern("info");
    assert_success(outcome);
    static const char *const lines[] = {
        "Instruction set  scalar\n",
        "2 packages, 2 NUMA nodes, 16 last-level caches, 128 cores, 256 CPUs (pretend",
        "\nCPU quota  ",
        "QUERN_NUM_THREADS  3          OMP_NUM_THREADS\n",
        "QUERN_PINNING      spread     the environment\n",
        "QUERN_CPUS         0-255      default",
        "QUERN_GRAIN_SIZE   0          default",
        "QUERN_VERBOSE      0          default",
        "\n     1   128    64      8     1        1     0\n",
        "\n     2    16     8      1     0        0     0\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect_printed(&outcome, lines[i]);
}

Test(tools, mistakes_are_named)
{
    expect_failure(quern("info all"), 2, "takes no argument");
    expect_failure(quern("tune --shape 1,3,8,8 --size 4"), 2, "name one operation");
    expect_failure(quern("tune resize --size 4"), 2, "add --shape");
    expect_failure(quern("tune resize --shape 8,8 --size 4"), 2, "N,C,H,W");
    expect_failure(quern("tune resize --shape 1,3,8,8"), 2, "add --size");
    expect_failure(quern("tune unfold --shape 1,3,8,8"), 2, "add --kernel");
    expect_failure(quern("tune resize --shape 9999999999,9999999999,8,8 --size 4"), 1,
                   "more than this machine has");
    expect_failure(quern("tune resize --shape 1,3,8,8 --size 4 --dtype i64"), 1, "i64");
    setenv("QUERN_CPUS", "some", 1);
    expect_failure(quern("info"), 1, "QUERN_CPUS is \"some\"");
}

/* Sets the variables of the three lines that `text` must end with. */
static void take_advice(const char *text)
{
    const char *advice = strstr(text, "\nexport ");
    cr_assert_not_null(advice, "%s", text);
    for (int i = 0; i < 3; i++) {
        char name[32];
        char value[32];
        int used = 0;
        cr_assert_eq(sscanf(advice, " export %31[A-Z_]=%31s%n", name, value, &used), 2);
        setenv(name, value, 1);
        advice += used;
    }
    cr_expect_str_eq(advice, "\n");
}

Test(tools, tune_sweeps_each_operation_and_ends_with_usable_settings)
{
    static const char *const jobs[] = {"resize --size 40,50 --filter bicubic",
                                       "unfold --kernel 3 --pad 1 --dtype f32 --layout nchw",
                                       "preprocess --size 32 --fit letterbox"};
    setenv("HWLOC_SYNTHETIC", "core:2 pu:1", 1);
    quern_host host;
    ASSERT_OK(quern_context_host(NULL, &host));
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct outcome outcome = quern("tune %s --shape 2,3,60,80 --milliseconds 1", jobs[i]);
        assert_success(outcome);
        expect_printed(&outcome, "1  none        default");
        if (!host.quota_millicpus || host.quota_millicpus > 1000)
            expect_printed(&outcome, "2  spread      default");
        cr_expect(!strstr(outcome.out, "within the noise") !=
                  !strstr(outcome.out, "times as fast"));
        take_advice(outcome.out);
        assert_success(quern("info"));
    }
}

/* Rounds that run evenly from `median - spread` to `median + spread`, out of order. */
static struct trial timed(double median, double spread)
{
    struct trial trial = {0};
    for (int i = 0; i < TRIAL_ROUNDS; i++)
        trial.seconds[i * 2 % TRIAL_ROUNDS] = median + spread * (2.0 * i / (TRIAL_ROUNDS - 1) - 1);
    trial_sort(&trial);
    return trial;
}

static bool beats(struct trial trial, struct trial other)
{
    return trial_beats(&trial, &other);
}

Test(tools, tune_counts_no_gain_that_is_within_the_noise)
{
    cr_expect(beats(timed(90, 4), timed(100, 4)));
    cr_expect(!beats(timed(100, 4), timed(90, 4)));
    cr_expect(!beats(timed(90, 4), timed(100, 20)));
    cr_expect(!beats(timed(99, 0), timed(100, 0)));
}
