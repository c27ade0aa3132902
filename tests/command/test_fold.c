#include "harness.h"

COMMAND_SUITE(fold);

#define FOLD "fold in.npy -o out.npy "

static const float powers[] = {1, 2, 4, 8, 16, 32, 64, 128};

Test(fold, layouts)
{
    write_npy("in.npy", "<f4", "(1, 1, 2, 4)", powers, sizeof powers);
    assert_success(quern(FOLD "--kernel 1,2 --size 1,3"));
    expect_npy("out.npy", "<f4", "(1, 1, 3, 2)", (float[]){1, 2, 20, 40, 64, 128}, 24);
    assert_success(quern(FOLD "--kernel 1,2 --size 3x1 --output-layout nchw"));
    expect_npy("out.npy", "<f4", "(1, 2, 1, 3)", (float[]){1, 18, 32, 4, 72, 128}, 24);
    write_npy("in.npy", "<f4", "(1, 4, 1, 2)", powers, sizeof powers);
    assert_success(quern(FOLD "--kernel 1,2 --size 1,3 --layout nchw"));
    expect_npy("out.npy", "<f4", "(1, 2, 1, 3)", (float[]){1, 6, 8, 16, 96, 128}, 24);
}

Test(fold, pads_are_dropped_and_uncovered_pixels_are_zero)
{
    write_npy("in.npy", "<f4", "(1, 1, 2, 2)", powers, 16);
    assert_success(quern(FOLD "--kernel 1,2 --size 1,5 --stride 3 --dilation 2 --pad 0,1,0,0"));
    expect_npy("out.npy", "<f4", "(1, 1, 5, 1)", (float[]){0, 2, 4, 0, 8}, 20);
}

Test(fold, refusals)
{
    write_npy("in.npy", "<f4", "(1, 1, 2, 4)", powers, sizeof powers);
    expect_failure(quern(FOLD "--kernel 2"), 2, "add --size N");
    expect_failure(quern(FOLD "--size 2"), 2, "add --kernel K");
    expect_failure(quern(FOLD "--kernel 1,2 --size 1,4"), 1, "src.w is 2; it must be 3");
    expect_failure(quern(FOLD "--kernel 1,5 --size 1,6"), 1, "src.c is 4; it must be 5");
    expect_failure(quern(FOLD "--kernel 2 --size 8000000"), 1, "src.h is 1; it must be 7999999");
    write_npy("in.npy", "|u1", "(1, 1)", "x", 1);
    expect_failure(quern(FOLD "--kernel 1 --size 1"), 1, "fold takes f32");
    expect_listing(".", "in.npy");
}
