/* Overwrites a copy of the scalar table with one vector tier's kernels. */
#include "simd/install.h"
#include "simd/copy/install.h"

void TIERED(quern_install)(struct kernels *kernels)
{
    kernels->vector_bytes = VEC_BYTES;
    TIERED(quern_install_gather)(kernels);
    TIERED(quern_install_nearest)(kernels);
    TIERED(quern_install_blend_q6)(kernels);
    TIERED(quern_install_blend_int16)(kernels);
    TIERED(quern_install_blend_q10)(kernels);
    TIERED(quern_install_blend_float)(kernels);
    TIERED(quern_install_blend_corners)(kernels);
    TIERED(quern_install_blend_wide)(kernels);
    TIERED(quern_install_convolve_floats)(kernels);
    TIERED(quern_install_convolve_bytes)(kernels);
    TIERED(quern_install_bands)(kernels);
    TIERED(quern_install_rows)(kernels);
    TIERED(quern_install_unfold_copies)(&kernels->unfold);
    TIERED(quern_install_unfold_shuffles)(&kernels->unfold);
}
