/* Each file of the scalar tier fills in its part of the table. */
#ifndef QUERN_SIMD_REFERENCE_H
#define QUERN_SIMD_REFERENCE_H

#include "simd/kernels.h"

void quern_install_convolution_scalar(struct kernels *kernels);
void quern_install_rows_scalar(struct kernels *kernels);

#endif
