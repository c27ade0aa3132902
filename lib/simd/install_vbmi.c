/* Overwrites a copy of the AVX-512 table with the kernels that permute bytes. */
#include "simd/copy/install.h"
#include "simd/install.h"

void TIERED(quern_install)(struct kernels *kernels)
{
    TIERED(quern_install_gather)(kernels);
    TIERED(quern_install_nearest)(kernels);
    TIERED(quern_install_blend_q6)(kernels);
    TIERED(quern_install_blend_int16)(kernels);
    TIERED(quern_install_blend_q10)(kernels);
    TIERED(quern_install_blend_float)(kernels);
    TIERED(quern_install_blend_corners)(kernels);
    TIERED(quern_install_unfold_shuffles)(&kernels->unfold);
}
