/* Enlarges a 2x2 gray picture to 4x4, and prints it. */
#include <quern/quern.h>
#include <stdio.h>

int main(void)
{
    uint8_t small[2][2] = {{0, 80}, {160, 240}};
    uint8_t large[4][4];
    quern_tensor src = {small, QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 2, .w = 2};
    quern_tensor dst = {large, QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 4, .w = 4};

    /* The default context, and the default parameters: bilinear, with half-pixel centres. */
    if (quern_resize(NULL, &src, &dst, NULL) != QUERN_OK) {
        fprintf(stderr, "%s\n", quern_last_error());
        return 1;
    }
    for (int y = 0; y < 4; y++)
        printf("%d %d %d %d\n", large[y][0], large[y][1], large[y][2], large[y][3]);
    return 0;
}
