/* Times seeded random resizes on one thread, and ranks them by their time over the memory floor. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support.h"

enum { LEAST_BYTES = 100000, MOST_BYTES = 3000000, ROUNDS = 4, SHOWN = 30, MOST_CASES = 100000 };

static const char *const dtypes[] = {"", "f32", "u8", "i8", "i16", "i32", "f16", "bf16", "u16"};
static const char *const filters[] = {"bilinear", "nearest", "bicubic", "lanczos3", "box", "area"};
static const char *const compats[] = {
    "none",      "pytorch", "pytorch_quantized", "tensorflow", "tflite", "one", "acl",
    "pillow_12", "opencv",  "pillow_13",         "onnx"};

struct trial {
    quern_tensor src, dst;
    quern_resize_params params;
    double planned, one_shot, floor; /* seconds */
};

static int64_t draw_index(size_t count)
{
    return (int64_t)(drand48() * (double)count);
}

/* Each power of two is as likely. */
static double draw_between(double low, double high)
{
    return low * pow(high / low, drand48());
}

static int64_t draw_side(int64_t from, double ratio)
{
    static const double whole[] = {1, 0.5, 2, 0.25, 4};
    return llround(
        fmax((double)from * (drand48() < 0.15 ? whole[draw_index(COUNT_OF(whole))] : ratio), 1));
}

static struct trial draw_trial(void)
{
    static const quern_dtype likely[] = {QUERN_U8,  QUERN_U8,  QUERN_U8,  QUERN_F32,
                                         QUERN_F32, QUERN_I8,  QUERN_F16, QUERN_BF16,
                                         QUERN_U16, QUERN_I16, QUERN_I32};
    struct trial trial = {.src.n = 1, .params.coords = QUERN_HALF_PIXEL};
    quern_tensor *src = &trial.src;
    trial.params.filter = (quern_filter)draw_index(COUNT_OF(filters));
    trial.params.compat = (quern_compat)draw_index(COUNT_OF(compats));
    trial.params.antialias = drand48() < 0.5;
    src->dtype = likely[draw_index(COUNT_OF(likely))];
    src->layout = drand48() < 0.5 ? QUERN_NCHW : QUERN_NHWC;
    src->scale = trial.params.compat == QUERN_COMPAT_PYTORCH_QUANTIZED ||
                         trial.params.compat == QUERN_COMPAT_ACL
                     ? 1
                     : 0;
    src->c = drand48() < 0.4 ? 3 : (int64_t)draw_between(1, 600);
    src->w = (int64_t)draw_between(4, 4000);
    src->h = (int64_t)fmax((double)src->w * draw_between(0.25, 4), 1);
    const double ratio = draw_between(1 / 16.0, 8);
    trial.dst = *src;
    trial.dst.h = draw_side(src->h, ratio);
    trial.dst.w = draw_side(src->w, ratio);
    return trial;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The floor reads the whole source and fills the result, so a sparse resize may beat it. */
static void time_trial(quern_context *context, const quern_plan *plan, struct trial *trial)
{
    quern_tensor *const tensors[] = {&trial->src, &trial->dst};
    for (size_t i = 0; i < COUNT_OF(tensors); i++) {
        quern_tensor *t = tensors[i];
        t->data = bench_tensor(t->dtype, t->layout, t->n, t->c, t->h, t->w).data;
    }
    trial->planned = trial->one_shot = trial->floor = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double times[4] = {now()};
        memset(trial->dst.data, !memchr(trial->src.data, 0, (size_t)bench_bytes(&trial->src)),
               (size_t)bench_bytes(&trial->dst));
        times[1] = now();
        bench_check(quern_plan_run(plan, 1, trial->src.data, trial->dst.data));
        times[2] = now();
        bench_check(quern_resize(context, &trial->src, &trial->dst, &trial->params));
        times[3] = now();
        trial->floor = fmin(trial->floor, times[1] - times[0]);
        trial->planned = fmin(trial->planned, times[2] - times[1]);
        trial->one_shot = fmin(trial->one_shot, times[3] - times[2]);
    }
    free(trial->src.data);
    free(trial->dst.data);
}

/* Draws until the size is worth timing, and the arithmetic has the options. */
static struct trial next_timed_trial(quern_context *context)
{
    for (;;) {
        struct trial trial = draw_trial();
        const int64_t bytes = bench_bytes(&trial.src) + bench_bytes(&trial.dst);
        quern_plan *plan = NULL;
        if (bytes < LEAST_BYTES || bytes > MOST_BYTES ||
            quern_plan_resize(context, &trial.src, &trial.dst, &trial.params, &plan) != QUERN_OK)
            continue;
        time_trial(context, plan, &trial);
        quern_plan_destroy(plan);
        return trial;
    }
}

static double over_floor(const struct trial *trial)
{
    return trial->one_shot / trial->floor;
}

static int slowest_first(const void *a, const void *b)
{
    return (over_floor(a) < over_floor(b)) - (over_floor(a) > over_floor(b));
}

static void print_trial(const struct trial *trial)
{
    const quern_tensor *src = &trial->src;
    printf("%8.1f %8.1f %8.0f  %s %s %" PRId64 "x%" PRId64 "x%" PRId64 " to %" PRId64 "x%" PRId64
           ", %s%s, compat %s\n",
           over_floor(trial), trial->planned / trial->floor, 1e6 * trial->one_shot,
           dtypes[src->dtype], src->layout == QUERN_NCHW ? "NCHW" : "NHWC", src->c, src->h, src->w,
           trial->dst.h, trial->dst.w, filters[trial->params.filter],
           trial->params.antialias ? " with antialias" : "", compats[trial->params.compat]);
}

static long argument(int argc, char **argv, int index, long usual, long most)
{
    char *end = NULL;
    const long value = index < argc ? strtol(argv[index], &end, 10) : usual;
    if (argc > 3 || (end && *end) || value < 1 || value > most) {
        fprintf(stderr, "usage: ./dev cliffs [SEED [CASES]], each from 1, with up to %d cases\n",
                MOST_CASES);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv)
{
    srand48(argument(argc, argv, 1, 1, INT32_MAX));
    const size_t count = (size_t)argument(argc, argv, 2, 2000, MOST_CASES);
    struct trial *trials = calloc(count, sizeof *trials);
    if (!trials) {
        perror("quern_cliffs");
        return EXIT_FAILURE;
    }
    quern_context *context = bench_context(1);
    for (size_t i = 0; i < count; i++)
        trials[i] = next_timed_trial(context);
    qsort(trials, count, sizeof *trials, slowest_first);
    puts("Times the floor:\none-shot  planned       us  c x h x w");
    for (size_t i = 0; i < count && i < SHOWN; i++)
        print_trial(&trials[i]);
    printf("Of %zu cases, half take up to %.1f times the floor, and nine in ten up to %.1f.\n",
           count, over_floor(&trials[count / 2]), over_floor(&trials[count / 10]));
    quern_context_destroy(context);
    free(trials);
    return EXIT_SUCCESS;
}
