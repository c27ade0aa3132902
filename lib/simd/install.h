/* Each file of kernels overwrites its part of a tier's table. */
#ifndef QUERN_SIMD_INSTALL_H
#define QUERN_SIMD_INSTALL_H

#include <assert.h>

#include "simd/kernels.h"
#include "vec.h"

void TIERED(quern_install_gather)(struct kernels *kernels);
void TIERED(quern_install_nearest)(struct kernels *kernels);
void TIERED(quern_install_blend_q6)(struct kernels *kernels);
void TIERED(quern_install_blend_int16)(struct kernels *kernels);
void TIERED(quern_install_blend_q10)(struct kernels *kernels);
void TIERED(quern_install_blend_float)(struct kernels *kernels);
void TIERED(quern_install_blend_corners)(struct kernels *kernels);
void TIERED(quern_install_blend_64)(struct kernels *kernels);
void TIERED(quern_install_singly)(struct kernels *kernels);
void TIERED(quern_install_convolve_floats)(struct kernels *kernels);
void TIERED(quern_install_convolve_bytes)(struct kernels *kernels);
void TIERED(quern_install_quads)(struct kernels *kernels);
void TIERED(quern_install_bands)(struct kernels *kernels);
void TIERED(quern_install_alpha)(struct kernels *kernels);
void TIERED(quern_install_casts)(struct kernels *kernels);
void TIERED(quern_install_normalize)(struct kernels *kernels);
void TIERED(quern_install_copies)(struct kernels *kernels);
void TIERED(quern_install_shuffles)(struct kernels *kernels);
void TIERED(quern_install_fold)(struct kernels *kernels);
void TIERED(quern_install_weights)(struct kernels *kernels);

#endif
