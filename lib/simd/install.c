/* Overwrites a copy of a lesser tier's table with one vector tier's kernels. */
#include "simd/install.h"

void TIERED(quern_install)(struct kernels *kernels)
{
    kernels->vector_bytes = VEC_BYTES;
#ifdef WITH_BLENDS
    TIERED(quern_install_gather)(kernels);
    TIERED(quern_install_blend_q6)(kernels);
    TIERED(quern_install_blend_int16)(kernels);
    TIERED(quern_install_blend_q10)(kernels);
    TIERED(quern_install_blend_float)(kernels);
    TIERED(quern_install_blend_corners)(kernels);
#endif
#ifdef WITH_MOVES
    TIERED(quern_install_nearest)(kernels);
    TIERED(quern_install_copies)(kernels);
    TIERED(quern_install_shuffles)(kernels);
#endif
#ifdef WITH_PAIRS
    TIERED(quern_install_convolve_bytes)(kernels);
#endif
#ifdef WITH_QUADS
    TIERED(quern_install_quads)(kernels);
#endif
#ifdef WITH_REST
    TIERED(quern_install_blend_64)(kernels);
    TIERED(quern_install_singly)(kernels);
    TIERED(quern_install_convolve_floats)(kernels);
    TIERED(quern_install_bands)(kernels);
    TIERED(quern_install_alpha)(kernels);
    TIERED(quern_install_casts)(kernels);
    TIERED(quern_install_normalize)(kernels);
    TIERED(quern_install_fold)(kernels);
    TIERED(quern_install_weights)(kernels);
#endif
}
