#include "real_job.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 48, CHANNELS = 3, ELEMENTS = SIDE * SIDE * CHANNELS, LARGER = 75, SMALLER = 31 };

/* A ragged batch, by both kinds of resize, and an unfold. */
struct outputs {
    float bilinear[2][LARGER * LARGER * CHANNELS];
    float lanczos[LARGER * SMALLER * CHANNELS];
    float unfolded[ELEMENTS];
};

static float source[ELEMENTS];
static struct outputs expected;
static atomic_bool stopped;
static atomic_int repeats;

static quern_tensor image(float *data, int64_t c, int64_t h, int64_t w)
{
    return (quern_tensor){data, QUERN_F32, QUERN_NCHW, .n = 1, .c = c, .h = h, .w = w};
}

static bool run(quern_context *context, struct outputs *outputs)
{
    quern_tensor src = image(source, CHANNELS, SIDE, SIDE);
    quern_tensor pair[] = {image(outputs->bilinear[0], CHANNELS, LARGER, LARGER),
                           image(outputs->bilinear[1], CHANNELS, SMALLER, SMALLER)};
    quern_tensor narrow = image(outputs->lanczos, CHANNELS, LARGER, SMALLER);
    quern_tensor unfolded = image(outputs->unfolded, CHANNELS * 4, SIDE / 2, SIDE / 2);
    quern_unfold_params window = {.kernel_h = 2, .kernel_w = 2, .stride_h = 2, .stride_w = 2};
    return !quern_resize_batch(context, 2, (quern_tensor[]){src, src}, pair, NULL) &&
           !quern_resize(context, &src, &narrow,
                         &(quern_resize_params){.filter = QUERN_LANCZOS3}) &&
           !quern_unfold(context, &src, &unfolded, &window);
}

bool prepare_real_job(void)
{
    /* Subnormal, so that a thread with flush-to-zero gets other bytes. */
    for (int i = 0; i < ELEMENTS; i++)
        source[i] = (float)(i * 7919 % 1000) * 0x1p-140F;
    quern_context *alone = NULL;
    bool done = quern_context_create(&(quern_config){.threads = 1}, &alone) == QUERN_OK &&
                run(alone, &expected);
    quern_context_destroy(alone);
    return done;
}

bool real_job_is_right(quern_context *context)
{
    void *output = calloc(1, sizeof expected);
    bool right =
        output && run(context, output) && !memcmp(output, (const void *)&expected, sizeof expected);
    free(output);
    return right;
}

void *repeat_real_job(void *context)
{
    bool right = true;
    while (!stopped) {
        right &= real_job_is_right(context);
        repeats++;
    }
    return right ? NULL : "a result was wrong";
}

void stop_repeating(void)
{
    stopped = true;
}

int repeats_done(void)
{
    return repeats;
}
