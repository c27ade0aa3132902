/* Runs a plan on the host's own threads. Quern starts none, and the bytes are the same. */
#include <pthread.h>
#include <quern/quern.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 3, PARTS = 4 * WORKERS }; /* spare parts let a fast worker take more */

static float logits[21][33][33], enlarged[21][129][129], in_one_call[21][129][129];
static quern_plan *plan;
static atomic_int next_part;

static void require(quern_status status)
{
    if (status == QUERN_OK)
        return;
    fprintf(stderr, "%s: %s\n", quern_status_name(status), quern_last_error());
    exit(1);
}

/* A task of the host's pool. Parts may run in any order, on any threads. */
static void *work(void *unused)
{
    for (int part; (part = atomic_fetch_add(&next_part, 1)) < PARTS;)
        require(quern_plan_run_part(plan, 1, logits, enlarged, part, PARTS));
    return unused;
}

int main(void)
{
    for (int i = 0; i < 21 * 33 * 33; i++)
        logits[i / (33 * 33)][i / 33 % 33][i % 33] = (float)(i % 101);

    quern_context *context = NULL;
    require(quern_context_create(&(quern_config){.threads = 1}, &context));
    quern_tensor src = {logits, QUERN_F32, QUERN_NCHW, .n = 1, .c = 21, .h = 33, .w = 33};
    quern_tensor dst = {in_one_call, QUERN_F32, QUERN_NCHW, .n = 1, .c = 21, .h = 129, .w = 129};
    quern_resize_params params = {.coords = QUERN_ALIGN_CORNERS};
    require(quern_plan_resize(context, &src, &dst, &params, &plan));

    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&workers[i], NULL, work, NULL) != 0)
            return 1;
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);

    require(quern_resize(context, &src, &dst, &params));
    int differ = memcmp((void *)enlarged, dst.data, sizeof enlarged);
    printf("%d parts %s one call\n", PARTS, differ ? "differ from" : "equal");
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    return differ != 0;
}
