/* A server's loop: request threads share one context and one plan, and each request brings a batch
 * of its own size. Prints a checksum of each thread's answers. */
#include <pthread.h>
#include <quern/quern.h>
#include <stdio.h>
#include <stdlib.h>

enum { REQUEST_THREADS = 4, REQUESTS = 12, MAX_BATCH = 6 };
enum { FRAME_BYTES = 240 * 320 * 3, INPUT_BYTES = 112 * 112 * 3 };

struct request_thread {
    pthread_t thread;
    const quern_plan *plan;
    uint32_t noise, checksum;
    uint8_t frames[MAX_BATCH * FRAME_BYTES], inputs[MAX_BATCH * INPUT_BYTES];
};

static void check(quern_status status)
{
    if (status != QUERN_OK) {
        fprintf(stderr, "%s\n", quern_last_error()); /* each thread has its own message */
        exit(1);
    }
}

/* Stands for the network: fills `frames`, and says how many came. */
static int receive(struct request_thread *self)
{
    int batch = 1 + (int)(self->noise >> 16) % MAX_BATCH;
    for (int i = 0; i < batch * FRAME_BYTES; i++) {
        self->noise = self->noise * 1664525 + 1013904223;
        self->frames[i] = (uint8_t)(self->noise >> 24);
    }
    return batch;
}

/* Stands for the model. */
static void infer(struct request_thread *self, int batch)
{
    for (int i = 0; i < batch * INPUT_BYTES; i++)
        self->checksum = self->checksum * 31 + self->inputs[i];
}

static void *serve(void *argument)
{
    struct request_thread *self = argument;
    for (int request = 0; request < REQUESTS; request++) {
        int batch = receive(self);
        check(quern_plan_run(self->plan, batch, self->frames, self->inputs)); /* needs no lock */
        infer(self, batch);
    }
    return NULL;
}

int main(void)
{
    /* One set of workers for all requests, so that a burst does not multiply threads. */
    quern_context *context = NULL;
    check(quern_context_create(NULL, &context));

    /* A plan needs shapes but no data, and any batch size will do. */
    quern_tensor frame = {NULL, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = 240, .w = 320};
    quern_tensor input = {NULL, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = 112, .w = 112};
    quern_resize_params as_trained = {.compat = QUERN_COMPAT_OPENCV};
    quern_plan *plan = NULL;
    check(quern_plan_resize(context, &frame, &input, &as_trained, &plan));

    static struct request_thread threads[REQUEST_THREADS];
    for (int i = 0; i < REQUEST_THREADS; i++) {
        threads[i].plan = plan;
        threads[i].noise = (uint32_t)i;
        if (pthread_create(&threads[i].thread, NULL, serve, &threads[i]) != 0)
            return 1;
    }
    for (int i = 0; i < REQUEST_THREADS; i++) {
        pthread_join(threads[i].thread, NULL);
        printf("thread %d: %08x\n", i, (unsigned)threads[i].checksum);
    }
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    return 0;
}
