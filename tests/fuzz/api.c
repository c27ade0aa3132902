/* Drives the public API with arbitrary descriptors over exactly sized buffers. Each call is made
 * plainly on the scalar tier, then in some other way on every context, and all must agree. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "buffers.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s is false; last error: %s\n", #condition,                     \
                          quern_last_error());                                                     \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

enum { MAX_PAIRS = 3, MAX_CONTEXTS = 5, MAX_ALLOCATION = 2 << 20 };

enum operation { RESIZE, BATCH, UNFOLD, PREPROCESS, CONVERSIONS, REGIONS, FOLD, OPERATION_COUNT };
enum way { AT_ONCE, PLANNED, IN_PARTS, WAY_COUNT };

struct call {
    enum operation operation;
    size_t src_count, dst_count;
    quern_tensor srcs[MAX_PAIRS], dsts[MAX_PAIRS];
    quern_region regions[MAX_PAIRS];
    quern_resize_params resize;
    quern_unfold_params unfold;
    quern_preprocess_params preprocess;
    int64_t planned_n, parts;
};

struct outcome {
    quern_status status;
    uint64_t hash;
};

static quern_context *contexts[MAX_CONTEXTS];
static int context_count;

/* A plan for a huge tensor is valid, but slow to make. The linker sends the library's allocations
 * here, where it runs out of memory instead.
 * NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return size > MAX_ALLOCATION ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return size > MAX_ALLOCATION ? NULL : __real_aligned_alloc(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Scalar comes first. */
static void make_contexts(void)
{
    for (quern_isa isa = QUERN_ISA_SCALAR; isa <= QUERN_ISA_PORTABLE; isa++) {
        quern_config config = {.threads = 1, .isa = isa};
        context_count += quern_context_create(&config, &contexts[context_count]) == QUERN_OK;
    }
    quern_config team = {.threads = 3, .pinning = QUERN_PIN_NONE, .grain_size = 1};
    REQUIRE(context_count && quern_context_create(&team, &contexts[context_count++]) == QUERN_OK);
}

/* ---- Reading a call ---- */

static void take_resizes(struct input *input, struct call *call)
{
    call->resize = take_resize_params(input);
    call->src_count = call->dst_count =
        call->operation == BATCH ? (size_t)take_choice(input, MAX_PAIRS + 1) : 1;
    for (size_t i = 0; i < call->src_count; i++) {
        call->srcs[i] = take_tensor(input);
        int64_t h = take_side(input, call->srcs[i].h);
        int64_t w = take_side(input, call->srcs[i].w);
        call->dsts[i] = take_tensor_like(input, &call->srcs[i], h, w);
    }
}

static void take_unfold(struct input *input, struct call *call)
{
    call->unfold = take_unfold_params(input);
    call->src_count = call->dst_count = 1;
    call->srcs[0] = take_tensor(input);
    quern_tensor shape = call->srcs[0];
    if (quern_unfold_shape(call->srcs, &call->unfold, &shape) == QUERN_OK)
        REQUIRE(shape.h > 0 && shape.w > 0 && shape.c >= call->srcs[0].c && !shape.data);
    shape.layout = take_choice(input, 2) ? QUERN_NCHW : QUERN_NHWC;
    call->dsts[0] = take_tensor_like(input, &shape, shape.h, shape.w);
}

/* An unfold's tensors, the other way round. */
static void take_fold(struct input *input, struct call *call)
{
    take_unfold(input, call);
    quern_tensor image = call->srcs[0];
    call->srcs[0] = call->dsts[0];
    call->dsts[0] = image;
}

static void take_preprocess(struct input *input, struct call *call)
{
    call->preprocess = take_preprocess_params(input);
    call->dst_count = 1;
    call->dsts[0] = take_tensor(input);
    call->src_count = (uint64_t)call->dsts[0].n % (MAX_PAIRS + 1);
    for (size_t i = 0; i < call->src_count; i++)
        call->srcs[i] = take_tensor(input);
}

static void take_regions(struct input *input, struct call *call)
{
    call->preprocess = take_preprocess_params(input);
    call->src_count = call->dst_count = (size_t)take_choice(input, MAX_PAIRS + 1);
    const int64_t block = 4; /* whatever the plausible patches and merge */
    for (size_t i = 0; i < call->src_count; i++) {
        quern_tensor like = call->srcs[i] = take_tensor(input);
        like.dtype = take_choice(input, 2) ? QUERN_F32 : QUERN_U8;
        like.c = take_choice(input, 2) ? like.c : 3;
        like.n += call->preprocess.frames == 2 && like.n < 8 ? like.n & 1 : 0;
        int64_t h = block * (1 + take_choice(input, 8));
        call->dsts[i] = take_tensor_like(input, &like, h, block * (1 + take_choice(input, 80)));
        call->regions[i] = take_region(input);
    }
}

/* ---- Making it ---- */

static quern_status call_at_once(quern_context *context, const struct call *call, uint64_t *hash)
{
    if (call->operation == RESIZE)
        return quern_resize(context, call->srcs, call->dsts, &call->resize);
    if (call->operation == BATCH)
        return quern_resize_batch(context, call->src_count, call->srcs, call->dsts, &call->resize);
    if (call->operation == UNFOLD)
        return quern_unfold(context, call->srcs, call->dsts, &call->unfold);
    if (call->operation == FOLD)
        return quern_fold(context, call->srcs, call->dsts, &call->unfold);
    quern_placement *places = calloc(call->src_count, sizeof *places);
    quern_status status =
        call->operation == REGIONS
            ? quern_preprocess_batch(context, call->src_count, call->srcs, call->dsts,
                                     call->regions, &call->preprocess, places)
            : quern_preprocess(context, call->src_count, call->srcs, call->dsts, &call->preprocess,
                               places);
    for (size_t i = 0; i < call->src_count; i++)
        *hash = 31 * *hash +
                (uint64_t)(places[i].top + 3 * places[i].left + 5 * places[i].h + 7 * places[i].w);
    REQUIRE(status == QUERN_OK || !*hash);
    free(places);
    return status;
}

static quern_status call_planned(quern_context *context, const struct call *call, enum way way)
{
    quern_tensor src = call->srcs[0];
    quern_tensor dst = call->dsts[0];
    int64_t n = src.n;
    if (n == dst.n && n > call->planned_n && src.c)
        src.n = dst.n = call->planned_n;
    quern_plan *plan = NULL;
    quern_status status =
        call->operation == RESIZE ? quern_plan_resize(context, &src, &dst, &call->resize, &plan)
        : call->operation == FOLD ? quern_plan_fold(context, &src, &dst, &call->unfold, &plan)
                                  : quern_plan_unfold(context, &src, &dst, &call->unfold, &plan);
    REQUIRE((status == QUERN_OK) == (plan != NULL));
    if (plan && way == PLANNED)
        status = quern_plan_run(plan, n, src.data, dst.data);
    for (int64_t part = call->parts; way == IN_PARTS && status == QUERN_OK && part--;)
        status = quern_plan_run_part(plan, n, src.data, dst.data, part, call->parts);
    quern_plan_destroy(plan);
    return status;
}

static struct outcome make_call(quern_context *context, const struct call *call, enum way way)
{
    struct outcome outcome = {0};
    bool can_plan =
        call->operation == RESIZE || call->operation == UNFOLD || call->operation == FOLD;
    outcome.status = way != AT_ONCE && can_plan ? call_planned(context, call, way)
                                                : call_at_once(context, call, &outcome.hash);
    REQUIRE(outcome.status == QUERN_OK || quern_last_error()[0]);
    for (size_t i = 0; i < call->dst_count; i++) {
        if (outcome.status == QUERN_OK)
            outcome.hash = 31 * outcome.hash + take_elements(&call->dsts[i]);
        REQUIRE(holds_only_pattern(&call->dsts[i]));
    }
    return outcome;
}

static void compare_ways(struct input *input, struct call *call)
{
    uint64_t hashes[MAX_PAIRS] = {0};
    enum way way = (enum way)take_choice(input, WAY_COUNT);
    call->planned_n = take_choice(input, 3);
    call->parts = 1 + take_choice(input, 9);
    for (size_t i = 0; i < call->src_count; i++) {
        give_memory(&call->srcs[i], 1 + (uint64_t)take_choice(input, 256));
        hashes[i] = hash_memory(&call->srcs[i]);
    }
    for (size_t i = 0; i < call->dst_count; i++)
        give_memory(&call->dsts[i], 0);
    struct outcome plain = make_call(contexts[0], call, AT_ONCE);
    /* The last context is the team, whose timing would blur the coverage if it ran every time. */
    for (int i = 1, end = context_count - (take_choice(input, 8) != 7); i < end; i++) {
        struct outcome other = make_call(contexts[i], call, way);
        if (plain.status == QUERN_OUT_OF_MEMORY || other.status == QUERN_OUT_OF_MEMORY)
            continue;
        REQUIRE((other.status == QUERN_OK) == (plain.status == QUERN_OK));
        REQUIRE(other.hash == plain.hash);
    }
    for (size_t i = 0; i < MAX_PAIRS; i++) {
        REQUIRE(hash_memory(&call->srcs[i]) == hashes[i]);
        free(call->srcs[i].data);
        free(call->dsts[i].data);
    }
}

static void convert(struct input *input)
{
    quern_compat compat = (quern_compat)take_whole(input, take_choice(input, 10));
    int64_t size = take_whole(input, take_choice(input, 256));
    if (quern_scaled_size(compat, size, take_real(input, 1.5), &size) == QUERN_OK)
        REQUIRE(size >= 1 && size <= 1 << 24);
    quern_tensor tensor = {.layout = QUERN_NCHW, .n = 1, .c = 1, .h = 1, .w = 1};
    tensor.dtype = (quern_dtype)take_whole(input, take_choice(input, 11));
    float min = (float)take_real(input, -take_choice(input, 256));
    float max = (float)take_real(input, take_choice(input, 256));
    if (quern_quantization_from_range(tensor.dtype, min, max, &tensor.scale, &tensor.zero_point) ==
        QUERN_OK)
        REQUIRE(tensor.scale > 0 && quern_unfold_shape(&tensor, NULL, &tensor) == QUERN_OK);
    int32_t zero_point = (int32_t)take_whole(input, tensor.zero_point);
    float scale = (float)take_real(input, tensor.scale);
    if (quern_quantization_to_range(tensor.dtype, scale, zero_point, &min, &max) == QUERN_OK)
        REQUIRE(min <= 0 && max >= 0 && min < max);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!context_count)
        make_contexts();
    struct input input = {data, data + size};
    struct call call = {.operation = (enum operation)take_choice(&input, OPERATION_COUNT)};
    switch (call.operation) {
    case CONVERSIONS: convert(&input); return 0;
    case UNFOLD: take_unfold(&input, &call); break;
    case FOLD: take_fold(&input, &call); break;
    case PREPROCESS: take_preprocess(&input, &call); break;
    case REGIONS: take_regions(&input, &call); break;
    default: take_resizes(&input, &call); break;
    }
    compare_ways(&input, &call);
    return 0;
}
