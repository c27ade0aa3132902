/* Long jobs: order, memory and progress. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

COMMAND_SUITE(job);

Test(job, results_keep_the_order_of_the_inputs_on_any_threads)
{
    enum { PICTURE_BYTES = 13 * 19 * 3 };
    const char *three = "files/rgb.png files/420.jpg files/gray.png";
    assert_success(quern("unfold --kernel 1 %s -o three.npy --threads 1", three));
    struct bytes expected = read_npy("three.npy", "|u1", "(3, 13, 19, 3)");
    for (int threads = 1; threads <= 5; threads += 2) {
        assert_success(quern("unfold --kernel 1 $(yes %s | head -70) -o out.npy --threads %d",
                             three, threads));
        struct bytes got = read_npy("out.npy", "|u1", "(210, 13, 19, 3)");
        cr_assert_eq(got.size, 210 * PICTURE_BYTES);
        for (size_t at = 0; at < got.size; at += expected.size)
            cr_assert_arr_eq(got.data + at, expected.data, expected.size);
    }
}

Test(job, inputs_from_a_list)
{
    const char list[] = "\xEF\xBB\xBF"
                        "files/rgb.png\r\n\nfiles/420.jpg\nfiles/gray.png";
    write_file("list", list, strlen(list));
    assert_success(
        quern("resize --size 5 files/rgb.png files/420.jpg files/gray.png -o named.npy"));
    assert_success(quern("resize --size 5 --files-from list -o listed.npy"));
    assert_success(quern("resize --size 5 --files-from - -o piped.npy <list"));
    expect_same_file("listed.npy", "named.npy");
    expect_same_file("piped.npy", "named.npy");

    write_file("zeros", "a.png\0b.png\0", 12);
    expect_failure(quern("resize --size 5 --files-from zeros -o out"), 1, "one name a line");
    expect_failure(quern("resize --size 5 --files-from /dev/null -o out"), 1, "it names no file");
    expect_failure(quern("resize --size 5 --files-from list a.png -o out"), 2, "not both");
}

/* ASan would otherwise hold on to what is freed. */
static void reuse_freed_memory(void)
{
    setenv("ASAN_OPTIONS", "quarantine_size_mb=0", 1);
}

static long peak_kib_for(int files)
{
    char arguments[256];
    (void)snprintf(
        arguments, sizeof arguments,
        "unfold --kernel 1 --stride 8 --threads 2 -o out.npy $(yes photos/rocket.jpg | head -%d)",
        files);
    struct outcome outcome = finish_quern(start_quern(reuse_freed_memory, arguments));
    assert_success(outcome);
    return outcome.peak_kib;
}

Test(job, memory_does_not_grow_with_the_files)
{
    long few = peak_kib_for(40), many = peak_kib_for(400);
    cr_expect_lt(many, 2 * few, "%ld KiB for 40 files, %ld KiB for 400", few, many);
}

static int terminal;

static void attach_terminal(void)
{
    dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDERR_FILENO);
}

/* The first picture comes late, so that the job counts as a long one. */
static struct outcome run_slow_job(void (*prepare)(void))
{
    struct bytes picture = read_file("files/rgb.png");
    pid_t child = start_quern(prepare, "unfold --kernel 1 --threads 1 -o out.npy pipe "
                                       "$(yes files/rgb.png | head -19)");
    int writer = open("pipe", O_WRONLY);
    usleep(600000);
    cr_assert_eq(write(writer, picture.data, picture.size), (ssize_t)picture.size);
    close(writer);
    return finish_quern(child);
}

static void skip_text(char **rest, const char *text)
{
    cr_assert_eq(strncmp(*rest, text, strlen(text)), 0, "'%s' does not start with '%s'", *rest,
                 text);
    *rest += strlen(text);
}

Test(job, progress_is_shown_on_a_terminal_only)
{
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    struct outcome redirected = run_slow_job(NULL);
    assert_success(redirected);
    cr_expect_str_empty(redirected.err);

    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_success(run_slow_job(attach_terminal));
    char screen[256] = "";
    size_t used = 0;
    for (ssize_t got = 0; (got = read(terminal, screen + used, sizeof screen - 1 - used)) > 0;)
        used += (size_t)got;
    /* 16 pictures took at least 0.6 s. */
    char *rest = screen;
    skip_text(&rest, "\r16 of 20 images (80%), ");
    double rate = strtod(rest, &rest);
    skip_text(&rest, " a second, 0:");
    double seconds = strtod(rest, &rest);
    cr_expect_str_eq(rest, " left\033[K\r\033[K");
    cr_expect(rate > 0 && rate <= 33, "%s", screen);
    cr_expect_float_eq(seconds, 4 / rate, 1.5);
}

/* The CPUs that any thread of the process may run on. */
static int cpus_of_threads(pid_t process)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *threads = opendir(path);
    cr_assert(threads);
    cpu_set_t all, one;
    CPU_ZERO(&all);
    for (const struct dirent *entry = NULL; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && sched_getaffinity(thread, sizeof one, &one) == 0)
            CPU_OR(&all, &all, &one);
    }
    closedir(threads);
    return CPU_COUNT(&all);
}

Test(job, decoding_spreads_although_openmp_binds_the_main_thread)
{
    if (cpus_of_threads(getpid()) < 2)
        cr_skip_test("needs two CPUs");
    setenv("OMP_PROC_BIND", "spread", 1);
    setenv("OMP_PLACES", "threads", 1);
    cr_assert(mkfifo("a", 0600) == 0 && mkfifo("b", 0600) == 0);
    pid_t child = start_quern(NULL, "unfold --kernel 1 --threads 2 a b -o out.npy");
    /* Both open only once two threads are reading. */
    int writers[] = {open("a", O_WRONLY), open("b", O_WRONLY)};
    cr_expect_geq(cpus_of_threads(child), 2);
    struct bytes picture = read_file("files/rgb.png");
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(write(writers[i], picture.data, picture.size), (ssize_t)picture.size);
        close(writers[i]);
    }
    assert_success(finish_quern(child));
}

Test(job, stats_name_the_settings_in_force)
{
    setenv("QUERN_ISA", "scalar", 1);
    struct outcome outcome =
        quern("unfold --kernel 2 files/rgb.png -o out.npy --stats --threads 3 --repeat 2");
    assert_success(outcome);
    cr_expect(
        strstr(outcome.out, "instruction set  scalar\nthreads          3\nimages           1\n"),
        "%s", outcome.out);
    cr_expect(strstr(outcome.out, "images/s"));
    double total = 0;
    char *line = strstr(outcome.out, "\nshare ");
    for (int stage = 0; line && stage < 3; stage++)
        total += strtod(strpbrk(line, "0123456789"), &line);
    cr_expect_float_eq(total, 100, 1.6, "%s", outcome.out);
}

Test(job, a_bad_environment_is_named)
{
    setenv("QUERN_NUM_THREADS", "many", 1);
    expect_failure(quern("unfold --kernel 1 files/rgb.png -o out.npy"), 1, "QUERN_NUM_THREADS");
}
