/* `unload LIBRARY` loads libquern, uses it and unloads it, over and over, with its team still
 * awake and its caller alive. It links neither Quern nor OpenMP, so nothing else keeps their code
 * mapped. */
#include <dlfcn.h>
#include <pthread.h>
#include <quern/quern.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 256 };

static int use(void *library, uint8_t value)
{
    static uint8_t input[SIDE * SIDE];
    static uint8_t output[SIDE * SIDE];
    __typeof__(quern_unfold) *unfold = (__typeof__(unfold))dlsym(library, "quern_unfold");
    quern_tensor src = {input, QUERN_U8, QUERN_NCHW, .n = 1, .c = 1, .h = SIDE, .w = SIDE};
    quern_tensor dst = src;
    dst.data = output;
    input[sizeof input - 1] = value;
    return unfold && !unfold(NULL, &src, &dst, NULL) && output[sizeof output - 1] == value;
}

/* NULL if it failed. */
static void *load_use_and_unload(void *path)
{
    static uint8_t turn;
    void *library = dlopen(path, RTLD_NOW);
    if (library && use(library, ++turn) && dlclose(library) == 0)
        return path;
    (void)fprintf(stderr, "turn %d failed: %s\n", turn, dlerror());
    return NULL;
}

int main(int argc, char **argv)
{
    setenv("QUERN_NUM_THREADS", "8", 0);
    setenv("QUERN_GRAIN_SIZE", "1", 1);
    for (int turn = 0; turn < 20; turn++) {
        pthread_t thread;
        void *result = NULL;
        if (argc != 2 || pthread_create(&thread, NULL, load_use_and_unload, argv[1]) != 0 ||
            pthread_join(thread, &result) != 0 || !result)
            return EXIT_FAILURE;
        usleep(2000);
    }
    /* The library's fork handlers must still be there to run. */
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
