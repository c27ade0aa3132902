/* AVX2's answers to what the kernels in ../lanes cannot say with operators. */
#ifndef QUERN_SIMD_AVX2_VEC_H
#define QUERN_SIMD_AVX2_VEC_H

#include <immintrin.h>

#define VEC_BYTES 32
#include "simd/lanes/vec_types.h"

#endif
