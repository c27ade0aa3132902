/* Which files a job takes: folders, lists as people write them, and bad files that are skipped. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

COMMAND_SUITE(inputs);

#define SHRINK "resize --size 5 "

static void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

Test(inputs, a_folder_is_its_pictures_by_name)
{
    cr_assert(mkdir("in", 0700) == 0 && mkdir("in/c", 0700) == 0 && mkdir("in/.git", 0700) == 0);
    copy_file("files/420.jpg", "in/b.JPEG");
    copy_file("files/lossy.webp", "in/d.webp");
    copy_file("files/gray.png", "in/a.png");
    copy_file("files/rgb.png", "in/c/deep.png");
    write_text("in/._b.JPEG", "what macOS leaves");
    write_text("in/.git/x.png", "hidden");
    write_text("in/notes.txt", "text");
    cr_assert_eq(symlink("..", "in/c/loop"), 0);

    struct outcome outcome = quern(SHRINK "in -o folder.npy");
    expect_failure(outcome, 0, "in: leaving out notes.txt");
    expect_failure(outcome, 0, "--recursive would take them");
    assert_success(quern(SHRINK "in/a.png in/b.JPEG in/d.webp -o named.npy"));
    expect_same_file("folder.npy", "named.npy");

    outcome = quern(SHRINK "in/ -r --manifest -o out");
    assert_success(outcome);
    cr_expect_str_eq(outcome.out, "file\tresult\tproblem\nin/a.png\ta.png\t\nin/b.JPEG\tb.png\t\n"
                                  "in/c/deep.png\tdeep.png\t\nin/d.webp\td.png\t\n");
    cr_assert_eq(mkdir("empty", 0700), 0);
    expect_failure(quern(SHRINK "empty -o none.npy"), 1, "empty: this folder holds no picture");
}

Test(inputs, lists_with_stray_blanks)
{
    copy_file("files/gray.png", "a b.png");
    assert_success(quern(SHRINK "files/rgb.png 'a b.png' -o named.npy"));
    const char *const lists[] = {
        "  files/rgb.png \t\n \n\ta b.png  \r\n \t\n",
        "files/rgb.png\ra b.png\r",
        "\"files/rgb.png\"\r\n \"a b.png\" \r\n",
        "\u00A0files/rgb.png\u200B\na b.png\u00A0",
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        write_text("list", lists[i]);
        assert_success(quern(SHRINK "--files-from list -o listed.npy"));
        expect_same_file("listed.npy", "named.npy");
    }
    /* A name that does end in a blank is that file's. */
    copy_file("files/rgb.png", "a b.png ");
    write_text("list", "a b.png \na b.png\n");
    assert_success(quern(SHRINK "--files-from list -o listed.npy"));
    expect_same_file("listed.npy", "named.npy");
}

Test(inputs, bad_files_are_skipped_on_request)
{
    write_file("cut.jpg", read_file("files/420.jpg").data, 650);
    /* Missing, damaged, and one that the library refuses, as it is too narrow for the box. */
    const char *inputs = "gone.png files/rgb.png cut.jpg files/exif-6.jpg files/gray.png";
    expect_failure(quern(SHRINK "--box 0,0,19,9 %s -o out.npy", inputs), 1, "gone.png");
    struct outcome outcome =
        quern(SHRINK "--box 0,0,19,9 %s -o out.npy --skip-bad --manifest", inputs);
    expect_failure(outcome, 0, "skipping gone.png: No such file");
    expect_failure(outcome, 0, "skipping cut.jpg: the file is truncated");
    expect_failure(outcome, 0, "skipping files/exif-6.jpg: ");
    expect_failure(outcome, 0, "skipped 3 of 5 files");
    cr_expect(strstr(outcome.out, "\ncut.jpg\t\tthe file is truncated\n") &&
                  strstr(outcome.out, "\nfiles/rgb.png\t0\t\nfiles/gray.png\t1\t\n"),
              "%s", outcome.out);
    assert_success(quern(SHRINK "--box 0,0,19,9 files/rgb.png files/gray.png -o good.npy"));
    expect_same_file("out.npy", "good.npy");

    cr_assert_eq(mkdir("out", 0700), 0);
    write_text("out/cut.png", "earlier");
    assert_success(quern(SHRINK "--box 0,0,19,9 %s -o out --skip-bad", inputs));
    expect_listing("out", "cut.png|gray.png|rgb.png");
    expect_text("out/cut.png", "earlier");
}

Test(inputs, whole_rounds_may_be_skipped_but_not_the_whole_job)
{
    assert_success(quern(SHRINK "--threads 1 --skip-bad $(yes gone | head -20) files/rgb.png "
                                "$(yes gone | head -30) -o one.npy"));
    read_npy("one.npy", "|u1", "(1, 5, 5, 3)");
    expect_failure(quern(SHRINK "--skip-bad gone files/expected.tsv -o out"), 1,
                   "every input was skipped");
    expect_listing(".", "one.npy");
}

Test(inputs, names_stay_text_in_every_report)
{
    cr_assert_eq(mkdir("in", 0700), 0);
    copy_file("files/rgb.png", "in/a\tb\nc\033[2J\\é\xFF.png");
    write_text("in/bad\r\xC2\x9B.png", "text");
    copy_file("files/rgb.png", "=1+1.png");
    const char *escaped = "in/a\\tb\\nc\\x1b[2J\\\\é\\xff.png";
    const char *const tables[] = {"--placements", "--manifest"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct outcome outcome =
            quern("preprocess --size 5 in =1+1.png --skip-bad %s -o out.npy", tables[i]);
        expect_failure(outcome, 0, "skipping in/bad\\r\\xc2\\x9b.png: not a JPEG");
        cr_expect(strstr(outcome.out, escaped) && strstr(outcome.out, "./=1+1.png"), "%s",
                  outcome.out);
        cr_expect(!strpbrk(outcome.out, "\r\033\xFF"));
    }
}
