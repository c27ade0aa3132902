/* Processes and threads that fork and end while Quern is in use. */
#include <omp.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "process.h"

enum { CHILDREN = 40 };

static void *make_and_destroy(void *unused)
{
    for (;;) {
        quern_context *context = make_team((quern_config){0});
        REQUIRE(real_job_is_right(context));
        quern_context_destroy(context);
    }
    return unused;
}

/* At moments from before the team's start until well into its work. */
static void exit_during_job(quern_context *unused, int number)
{
    (void)unused;
    quern_context *context = make_team((quern_config){0});
    if (number % 2)
        REQUIRE(real_job_is_right(context));
    pthread_detach(start(repeat_real_job, context));
    if (number % 4 == 3)
        pthread_detach(start(make_and_destroy, NULL));
    usleep((useconds_t)(number * number * 4));
    exit(EXIT_SUCCESS);
}

void exits(void)
{
    for (int i = 0; i < CHILDREN; i++)
        run_child(exit_during_job, NULL, i);
}

static void compute(quern_context *inherited, int number)
{
    quern_context *context = number % 2 ? inherited : make_team((quern_config){0});
    for (int i = 0; i < 5; i++)
        REQUIRE(real_job_is_right(context) && real_job_is_right(NULL));
    quern_context_destroy(context);
}

/* While other threads run jobs, and start and end teams. */
void forks(void)
{
    quern_context *context = make_team((quern_config){0});
    pthread_t caller = start(repeat_real_job, context);
    pthread_detach(start(make_and_destroy, NULL));
    for (int i = 0; i < CHILDREN; i++)
        run_child(compute, context, i);
    stop_repeating();
    void *fault = NULL;
    REQUIRE(pthread_join(caller, &fault) == 0 && !fault);
}

/* ---- A main thread that ends with pthread_exit ---- */

static quern_context *lasting_context;
static atomic_bool work_is_done;

/* As a C++ host's static destructor might. */
static void use_at_exit(void)
{
    REQUIRE(work_is_done && real_job_is_right(lasting_context));
    quern_context_destroy(lasting_context);
}

/* Its last act is not a call, so Quern cannot know that it is the last thread. */
static void *outlive_main_thread(void *unused)
{
    usleep(30000);
    REQUIRE(real_job_is_right(lasting_context));
    usleep(30000);
    work_is_done = true;
    return unused;
}

static void end_main_thread(quern_context *context, int number)
{
    (void)number;
    pid_t workers[MOST_THREADS];
    await_workers(context, TEAM - 1, workers);
    lasting_context = context;
    REQUIRE(atexit(use_at_exit) == 0);
    pthread_detach(start(outlive_main_thread, NULL));
    pthread_exit(NULL);
}

/* A failure is a hang. */
void main_thread_ends(void)
{
    quern_context *context = make_team((quern_config){0});
#ifndef KMP_VERSION_MAJOR /* libomp 14 itself crashes when the thread that forked ends in the      \
                             child */
    run_child(end_main_thread, context, 0);
#endif
    end_main_thread(context, 0);
}

/* libomp keeps the threads of a team that is gone. */
void main_thread_ends_last(void)
{
    quern_context *context = make_team((quern_config){0});
    pid_t workers[MOST_THREADS];
    await_workers(context, TEAM - 1, workers);
    quern_context_destroy(context);
    pthread_exit(NULL);
}

/* ---- A caller that is cancelled ---- */

static void *call_with_cancellation_pending(void *finished)
{
    REQUIRE(pthread_cancel(pthread_self()) == 0);
    quern_context *context = make_team((quern_config){0});
    REQUIRE(real_job_is_right(context));
    quern_context_destroy(context);
    int state = PTHREAD_CANCEL_DISABLE;
    REQUIRE(!pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state));
    REQUIRE(state == PTHREAD_CANCEL_ENABLE);
    *(bool *)finished = true;
    return NULL;
}

void cancelled_caller(void)
{
    bool finished = false;
    REQUIRE(!pthread_join(start(call_with_cancellation_pending, &finished), NULL) && finished);
}

/* ---- A thread for each request ---- */

enum { WIDTH = 20000, HEIGHT = 8, STACK_BYTES = 1 << 20, REQUESTS = 100 };

static void *serve_request(void *context)
{
    static float input[HEIGHT * WIDTH];
    static float output[HEIGHT * WIDTH];
    quern_tensor src = {input, QUERN_F32, QUERN_NCHW, .n = 1, .c = 1, .h = HEIGHT, .w = WIDTH};
    quern_tensor dst = {output, QUERN_F32, QUERN_NCHW, .n = 1, .c = 1, .h = 5, .w = WIDTH - 1};
    REQUIRE(!quern_resize(context, &src, &dst, &(quern_resize_params){.filter = QUERN_LANCZOS3}));
    return NULL;
}

/* Each stack has a new address, and so each thread a new pthread_t, as in a busy server. */
static void serve_on_new_thread(quern_context *context)
{
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(stack != MAP_FAILED && !pthread_attr_init(&attributes) &&
            !pthread_attr_setstack(&attributes, stack, STACK_BYTES) &&
            !pthread_create(&thread, &attributes, serve_request, context) &&
            !pthread_join(thread, NULL) && !madvise(stack, STACK_BYTES, MADV_DONTNEED));
    pthread_attr_destroy(&attributes);
}

static long resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char text[100];
    char *second = NULL;
    REQUIRE(file && fgets(text, sizeof text, file) && !fclose(file) && strtol(text, &second, 10));
    return strtol(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}

void thread_per_request(void)
{
    quern_context *context = make_team((quern_config){.threads = 1});
    serve_on_new_thread(context);
    long before = resident_bytes();
    for (int i = 0; i < REQUESTS; i++)
        serve_on_new_thread(context);
    REQUIRE(resident_bytes() - before < REQUESTS / 2 * WIDTH * (long)sizeof(float) + (4 << 20));
    quern_context_destroy(context);
}
