/* A server's fibers have small stacks, so a call keeps to the limit in docs/api.md. */
#include <pthread.h>

#include "resample/trials.h"
#include "simd/tiers.h"

enum { LIMIT = 24 << 10, STACK_BYTES = 256 << 10, UNTOUCHED = 0xA5 };

struct measurement {
    quern_context *context;
    quern_tensor src, dst;
    quern_preprocess_params params;
    bool preprocesses;
    const uint8_t *top; /* of the stack, where the call began */
    quern_status status;
};

static void *call(void *argument)
{
    struct measurement *m = argument;
    m->top = __builtin_frame_address(0);
    m->status = m->preprocesses
                    ? quern_preprocess(m->context, 1, &m->src, &m->dst, &m->params, NULL)
                    : quern_resize(m->context, &m->src, &m->dst, &m->params.resize);
    return NULL;
}

static int64_t stack_used(struct measurement *m)
{
    static _Alignas(4096) uint8_t stack[STACK_BYTES];
    call(m); /* The dynamic linker's first binding of a function has a large frame of its own. */
    ASSERT_OK(m->status);
    memset(stack, UNTOUCHED, sizeof stack);
    pthread_attr_t attributes;
    pthread_t thread = 0;
    cr_assert(!pthread_attr_init(&attributes) &&
              !pthread_attr_setstack(&attributes, stack, sizeof stack) &&
              !pthread_create(&thread, &attributes, call, m) && !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
    const uint8_t *deepest = stack;
    while (*deepest == UNTOUCHED)
        deepest++;
    return m->top - deepest;
}

Test(stack, every_arithmetic_keeps_to_the_limit)
{
    uint64_t state = 1;
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        for (struct kind kind = {0}; next_kind(&kind);) {
            for (int i = 0; i < 4; i++) {
                const struct trial trial = random_trial(&state, kind, 3000);
                struct measurement m = {context, source_of(&trial), new_array(&trial.dst.shape),
                                        .params.resize = trial.params};
                cr_assert_lt(stack_used(&m), LIMIT, "%s: %s", tier->name, describe_trial(&trial));
                free(m.src.data);
                free(m.dst.data);
            }
        }
        quern_context_destroy(context);
    }
}

Test(stack, preprocessing_keeps_to_the_limit)
{
    static uint8_t pixels[60 * 80 * 4];
    static float batch[48 * 48 * 3];
    for (int i = 0; i < 4 * (QUERN_AREA + 1); i++) {
        struct measurement m = {
            .src = {pixels, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3 + i % 2, .h = 60, .w = 80},
            .dst = {batch, i & 2 ? QUERN_F16 : QUERN_F32, QUERN_NCHW, .n = 1, .c = 3, 48, 48},
            .params = {{.filter = (quern_filter)(i / 4)}, QUERN_FIT_LETTERBOX, .composite = i % 2},
            .preprocesses = true};
        cr_assert_lt(stack_used(&m), LIMIT, "case %d", i);
    }
}
