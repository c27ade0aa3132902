/* `unload LIBRARY` loads libquern, uses it and unloads it, over and over, with its team still
 * awake. It links neither Quern nor OpenMP, so nothing else keeps their code mapped. */
#include <dlfcn.h>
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

int main(int argc, char **argv)
{
    setenv("QUERN_NUM_THREADS", "8", 1);
    setenv("QUERN_GRAIN_SIZE", "1", 1);
    for (uint8_t turn = 1; turn <= 20; turn++) {
        void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
        if (!library || !use(library, turn) || dlclose(library) != 0) {
            (void)fprintf(stderr, "turn %d failed: %s\n", turn, dlerror());
            return EXIT_FAILURE;
        }
        usleep(2000);
    }
    /* The library's fork handlers must still be there to run. */
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
