#include "real_job.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 48, CHANNELS = 3, ELEMENTS = SIDE * SIDE * CHANNELS, OUTPUTS = ELEMENTS * 9 };

static float source[ELEMENTS];
static _Alignas(float) uint8_t expected[OUTPUTS * sizeof(float)];
static atomic_bool stopped;
static atomic_int repeats;

static bool run(quern_context *context, void *output)
{
    quern_tensor src = {source, QUERN_F32, QUERN_NCHW, .n = 1, CHANNELS, SIDE, SIDE};
    quern_tensor dst = {output, QUERN_F32, QUERN_NCHW, .n = 1, CHANNELS * 9, SIDE, SIDE};
    quern_unfold_params p = {
        .kernel_h = 3, .kernel_w = 3, .pad_top = 1, .pad_left = 1, .pad_bottom = 1, .pad_right = 1};
    return quern_unfold(context, &src, &dst, &p) == QUERN_OK;
}

bool prepare_real_job(void)
{
    /* Subnormal, so that a thread with flush-to-zero gets other bytes. */
    for (int i = 0; i < ELEMENTS; i++)
        source[i] = (float)(i * 7919 % 1000) * 0x1p-140F;
    quern_context *alone = NULL;
    bool done = quern_context_create(&(quern_config){.threads = 1}, &alone) == QUERN_OK &&
                run(alone, expected);
    quern_context_destroy(alone);
    return done;
}

bool real_job_is_right(quern_context *context)
{
    void *output = calloc(1, sizeof expected);
    bool right = output && run(context, output) && !memcmp(output, expected, sizeof expected);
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
