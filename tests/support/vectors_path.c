/* Gives QUERN_TEST_VECTORS its default. Meson's test() could only override the user's choice. */
#include <stdlib.h>

__attribute__((constructor)) static void default_to_recorded_vectors(void)
{
    setenv("QUERN_TEST_VECTORS", RECORDED_VECTORS, 0);
}
