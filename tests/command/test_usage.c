#include "harness.h"

COMMAND_SUITE(usage);

Test(usage, help_and_version)
{
    const char *const cases[][2] = {
        {"--help", "  unfold "},
        {"--version", quern_version()},
        {"unfold --help", "--kernel K"},
        {"unfold -h", "nchw, nhwc"},
        {"unfold --version", quern_version()},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = quern("%s", cases[i][0]);
        assert_success(outcome);
        cr_expect(strstr(outcome.out, cases[i][1]), "%s printed: %s", cases[i][0], outcome.out);
    }
}

Test(usage, later_options_leave_abbreviations_their_meaning)
{
    assert_success(quern("resize files/rgb.png --scale 2 --re 1 --ma 999 --border-v 0 -o a.npy"));
    read_npy("a.npy", "|u1", "(1, 26, 38, 3)");
    assert_success(quern("preprocess --pre yolo files/rgb.png --siz=8 --pad 0 --me 0 -o b.npy"));
    read_npy("b.npy", "<f4", "(1, 3, 8, 8)");
}

Test(usage, a_region_goes_with_no_other_choice_of_source)
{
    const char *const others[] = {"--box 0,0,2,2", "--scaled-decoding", "--background 0"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        expect_failure(quern("resize files/rgb.png --size 4 --compat onnx --coords "
                             "tf-crop-and-resize --roi 0,0,0.5,0.5 %s -o a.png",
                             others[i]),
                       2, "give either --roi or");
}

Test(usage, mistakes_are_named)
{
    const char *const cases[][2] = {
        {"", "Usage: quern COMMAND"},
        {"crop", "there is no command 'crop'"},
        {"unfold --colour", "there is no option --colour"},
        {"unfold -x", "there is no option -x"},
        {"unfold --kernel", "--kernel needs a value"},
        {"unfold --stats=1", "--stats takes no value"},
        {"unfold --kernel 0", "--kernel is '0'; it must be"},
        {"unfold --kernel 3x3", "--kernel is '3x3'"},
        {"unfold --kernel 3,", "--kernel is '3,'"},
        {"unfold --kernel 1,2,3", "--kernel is '1,2,3'"},
        {"unfold --kernel 99999999999999999999", "--kernel is '9999"},
        {"unfold --pad 1,2,3", "--pad is '1,2,3'"},
        {"unfold --zero-point 3000000000", "fits 32 bits"},
        {"unfold --layout hwc", "--layout is 'hwc'; it must be one of nchw, nhwc"},
        {"unfold --kernel 1 -o out.npy", "no input file"},
        {"unfold --kernel 1 in.npy", "add -o OUT"},
        {"unfold --kernel 1 in.npy -o ''", "--output is ''"},
        {"unfold in.npy -o out.npy", "add --kernel K"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(quern("%s", cases[i][0]), 2, cases[i][1]);
    expect_listing(".", "");
}
