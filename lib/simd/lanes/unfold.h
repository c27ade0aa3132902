/* Unfold's vector kernels. Each works from a copy of its description, because the compiler must
 * assume that a store of bytes changes the original. */
#ifndef QUERN_SIMD_LANES_UNFOLD_H
#define QUERN_SIMD_LANES_UNFOLD_H

#include "simd/unfold_kernels.h"
#include "vec.h"

void TIERED(quern_install_unfold_copies)(struct unfold_kernels *kernels);
void TIERED(quern_install_unfold_shuffles)(struct unfold_kernels *kernels);

#endif
