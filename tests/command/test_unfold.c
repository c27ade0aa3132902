#include "harness.h"

COMMAND_SUITE(unfold);

#define UNFOLD "unfold in.npy -o out.npy "

Test(unfold, pairs_are_height_then_width)
{
    write_npy("in.npy", "|u1", "(3, 3)", "123456789", 9);
    assert_success(quern(UNFOLD "--kernel 2 --dilation 1,2"));
    expect_npy("out.npy", "|u1", "(1, 2, 1, 4)", "13464679", 8);
    assert_success(quern(UNFOLD "--kernel 1,2 --stride 2,1"));
    expect_npy("out.npy", "|u1", "(1, 2, 2, 2)", "12237889", 8);
}

Test(unfold, padding_is_the_zero_point)
{
    write_npy("in.npy", "|u1", "(1, 1)", "x", 1);
    assert_success(quern(UNFOLD "--kernel 1 --pad 1 --zero-point 46"));
    expect_npy("out.npy", "|u1", "(1, 3, 3, 1)", "....x....", 9);
    assert_success(quern(UNFOLD "--kernel 1 --pad 0,2 --zero-point 46"));
    expect_npy("out.npy", "|u1", "(1, 1, 5, 1)", "..x..", 5);
    assert_success(quern(UNFOLD "--kernel 1 --pad 1,0,0,2 --zero-point 46"));
    expect_npy("out.npy", "|u1", "(1, 2, 3, 1)", "...x..", 6);
}

Test(unfold, layouts)
{
    write_npy("in.npy", "|i1", "(1, 2, 1, 3)", "abcABC", 6);
    assert_success(quern(UNFOLD "--kernel 1,2 --layout nchw"));
    expect_npy("out.npy", "|i1", "(1, 4, 1, 2)", "abbcABBC", 8);
    assert_success(quern(UNFOLD "--kernel 1,2 --layout NCHW --output-layout nhwc"));
    expect_npy("out.npy", "|i1", "(1, 1, 2, 4)", "abABbcBC", 8);
}

Test(unfold, impossible_geometry)
{
    write_npy("in.npy", "|u1", "(3, 3)", "123456789", 9);
    expect_failure(quern(UNFOLD "--kernel 4"), 1, "kernel_h");
    expect_failure(quern(UNFOLD "--kernel 1 --pad 8000000"), 1,
                   "in.npy: too large for this machine");
    expect_listing(".", "in.npy");
}
