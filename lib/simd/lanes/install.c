/* Overwrites a copy of the scalar table with one vector tier's kernels. */
#include "simd/kernels.h"
#include "vec.h"

void TIERED(quern_install)(struct kernels *kernels)
{
    kernels->vector_bytes = VEC_BYTES;
    TIERED(quern_install_unfold)(&kernels->unfold);
}
