/* Each filter has its operations in the order that Pillow and PyTorch have them. */
#include "filter/filters.h"

#include <math.h>

static void weigh_triangle(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = fabs(x[j]) < 1 ? 1 - fabs(x[j]) : 0;
}

static void weigh_cubic(double *x, int64_t count, double a)
{
    for (int64_t j = 0; j < count; j++) {
        double r = fabs(x[j]);
        if (r < 1)
            x[j] = ((a + 2) * r - (a + 3)) * r * r + 1;
        else
            x[j] = r < 2 ? ((a * r - 5 * a) * r + 8 * a) * r - 4 * a : 0;
    }
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static void weigh_lanczos3(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = x[j] >= -3 && x[j] < 3 ? sinc(x[j]) * sinc(x[j] / 3) : 0;
}

static void weigh_box(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = x[j] > -0.5 && x[j] <= 0.5;
}

const struct filter_traits *quern_filter_traits(quern_filter filter)
{
    static const struct filter_traits table[FILTER_COUNT] = {
        [QUERN_BILINEAR] = {"bilinear", ANTIALIASES_IF_ASKED, 2, weigh_triangle},
        [QUERN_NEAREST] = {"nearest", ANTIALIASES_NEVER, 1, NULL},
        [QUERN_BICUBIC] = {"bicubic", ANTIALIASES_IF_ASKED, 4, weigh_cubic},
        [QUERN_LANCZOS3] = {"lanczos3", ANTIALIASES_ALWAYS, 6, weigh_lanczos3},
        [QUERN_BOX] = {"box", ANTIALIASES_ALWAYS, 1, weigh_box},
        [QUERN_AREA] = {"area", ANTIALIASES_ALWAYS, 1, NULL},
    };
    return &table[filter];
}
