/* Outputs: their names, and that a job which fails leaves everything as it was. */
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

COMMAND_SUITE(writing);

#define COPY "unfold --kernel 1 "

static void expect_same_pixels(const char *path, const char *other)
{
    assert_success(quern(COPY "'%s' -o one.npy", path));
    assert_success(quern(COPY "'%s' -o other.npy", other));
    expect_same_file("one.npy", "other.npy");
}

Test(writing, namesakes_spaces_and_accents)
{
    cr_assert(mkdir("a", 0700) == 0 && mkdir("b", 0700) == 0);
    copy_file("files/rgb.png", "a/un été.png");
    copy_file("files/gray.png", "b/un été.png");
    copy_file("files/cmyk.jpg", "b/Un été.jpg");
    copy_file("files/1-bit.png", "un été-2.png");
    struct outcome outcome =
        quern(COPY "'a/un été.png' 'b/un été.png' 'b/Un été.jpg' 'un été-2.png' -o 'déjà vu/'");
    expect_failure(outcome, 0, "b/un été.png shares its name");
    expect_listing("déjà vu", "Un été-4.png|un été-2.png|un été-3.png|un été.png");
    expect_same_pixels("déjà vu/un été.png", "files/rgb.png");
    expect_same_pixels("déjà vu/un été-2.png", "files/1-bit.png");
    expect_same_pixels("déjà vu/un été-3.png", "files/gray.png");
    expect_same_pixels("déjà vu/Un été-4.png", "files/cmyk.jpg");
}

Test(writing, the_longest_names_still_get_a_number)
{
    char name[256] = "";
    memset(name, 'x', 255);
    copy_file("files/rgb.png", name);
    assert_success(quern(COPY "%s %s -o out", name, name));
    assert_success(quern(COPY "out/* -o out.npy"));
    read_npy("out.npy", "|u1", "(2, 13, 19, 3)");
}

Test(writing, a_tensor_becomes_numbered_pngs)
{
    write_npy("in.npy", "|u1", "(2, 3, 1, 2)", "RrGgBb123456", 12);
    assert_success(quern(COPY "in.npy --layout nchw -o out"));
    expect_listing("out", "in-0.png|in-1.png");
    assert_success(quern(COPY "out/*.png -o back.npy"));
    expect_npy("back.npy", "|u1", "(2, 1, 2, 3)", "RGBrgb135246", 12);
    expect_failure(quern(COPY "files/fortran.npy -o floats"), 1, "the result is f16");
    expect_listing(".", "back.npy|in.npy|out");
}

Test(writing, one_png_holds_one_picture)
{
    assert_success(quern(COPY "files/420.jpg -o out.png"));
    expect_failure(quern(COPY "files/420.jpg files/rgb.png -o out.png"), 1,
                   "a PNG holds one image");
    expect_same_pixels("out.png", "files/420.jpg");
}

Test(writing, an_input_is_never_replaced)
{
    copy_file("files/gray.png", "gray.png");
    expect_failure(quern(COPY "files/rgb.png gray.png -o ."), 1, "would replace an input");
    expect_listing(".", "gray.png");
    expect_same_file("gray.png", "files/gray.png");
}

Test(writing, replacing_keeps_links_permissions_and_neighbours)
{
    write_file("target.npy", "earlier", 7);
    cr_assert(chmod("target.npy", 0640) == 0 && symlink("target.npy", "link.npy") == 0);
    assert_success(quern(COPY "files/rgb.png -o link.npy"));
    read_npy("target.npy", "|u1", "(1, 13, 19, 3)");
    struct stat file;
    cr_expect(stat("target.npy", &file) == 0 && (file.st_mode & 0777) == 0640);
    assert_success(quern(COPY "files/rgb.png -o ."));
    expect_listing(".", "link.npy|rgb.png|target.npy");
}

Test(writing, impossible_places)
{
    cr_assert_eq(mkdir("gray.png", 0700), 0);
    write_file("plain", "earlier", 7);
    expect_failure(quern(COPY "files/rgb.png -o no/out.npy"), 1,
                   "no/out.npy: cannot write: No such");
    expect_failure(quern(COPY "files/rgb.png -o no/out"), 1, "no/out: cannot write: No such");
    expect_failure(quern(COPY "files/rgb.png -o plain"), 1, "plain: cannot write: Not a directory");
    expect_failure(quern(COPY "files/rgb.png files/gray.png -o ."), 1, "is not a plain file");
    expect_listing(".", "gray.png|plain");
}

/* Each kind of output, in the folder `out`, which holds earlier results. */
static const char *const outputs[] = {"out/batch.npy", "out", "out/new"};

static void make_earlier_results(void)
{
    cr_assert_eq(mkdir("out", 0700), 0);
    write_file("out/batch.npy", "earlier", 7);
    write_file("out/rgb.png", "earlier", 7);
}

static void expect_earlier_results(void)
{
    expect_listing("out", "batch.npy|rgb.png");
    expect_text("out/batch.npy", "earlier");
    expect_text("out/rgb.png", "earlier");
}

/* One thread writes its first round of 16 pictures before it opens `last`. */
static pid_t start_long_job(void (*prepare)(void), const char *last, const char *output)
{
    char arguments[256];
    (void)snprintf(arguments, sizeof arguments,
                   COPY "--threads 1 $(yes files/rgb.png | head -20) %s -o %s", last, output);
    return start_quern(prepare, arguments);
}

static void expect_harmless_failures(void (*prepare)(void), const char *last, const char *words)
{
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        expect_failure(finish_quern(start_long_job(prepare, last, outputs[i])), 1, words);
        expect_earlier_results();
    }
}

Test(writing, a_bad_file_late_in_the_job)
{
    make_earlier_results();
    expect_harmless_failures(NULL, "files/expected.tsv", "expected.tsv: not a JPEG");
}

/* Writes then fail part way, as on a full disk, which only a privileged user could make. */
static void limit_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8000, 8000});
}

Test(writing, a_full_disk)
{
    make_earlier_results();
    expect_harmless_failures(limit_file_size, "photos/rocket.jpg", "cannot write: File too large");
    /* Here only the last flush fails. */
    expect_failure(finish_quern(start_quern(limit_file_size, COPY
                                            "-o out/batch.npy $(yes files/rgb.png | head -11)")),
                   1, "cannot write: File too large");
    expect_earlier_results();
}

/* Root then heeds permissions like anyone else. For a plain user this fails, and is not needed. */
static void heed_permissions(void)
{
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
}

Test(writing, an_unwritable_folder)
{
    make_earlier_results();
    cr_assert_eq(chmod("out", 0500), 0);
    expect_harmless_failures(heed_permissions, "files/gray.png", "cannot write: Permission denied");
    cr_assert_eq(chmod("out", 0700), 0);
}

Test(writing, ctrl_c_and_its_kin)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    make_earlier_results();
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    for (size_t i = 0; i < COUNT_OF(outputs) * COUNT_OF(signals); i++) {
        int number = signals[i / COUNT_OF(outputs)];
        pid_t child = start_long_job(NULL, "pipe", outputs[i % COUNT_OF(outputs)]);
        int writer = open("pipe", O_WRONLY); /* returns once the job has come that far */
        kill(child, number);
        cr_expect_eq(finish_quern(child).status, 128 + number);
        close(writer);
        expect_earlier_results();
    }
}

static void ignore_hangups(void)
{
    (void)signal(SIGHUP, SIG_IGN);
}

Test(writing, nohup_is_heeded)
{
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    pid_t child = start_long_job(ignore_hangups, "pipe", "out.npy");
    int writer = open("pipe", O_WRONLY);
    kill(child, SIGHUP);
    struct bytes picture = read_file("files/rgb.png");
    cr_assert_eq(write(writer, picture.data, picture.size), (ssize_t)picture.size);
    close(writer);
    assert_success(finish_quern(child));
    read_npy("out.npy", "|u1", "(21, 13, 19, 3)");
}

Test(writing, a_dash_makes_no_folder)
{
    expect_failure(quern("resize files/rgb.png --size 4 -o -"), 1, "standard output");
    expect_listing(".", "");
}
