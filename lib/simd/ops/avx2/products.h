/* AVX2 multiplies neighbours and adds the products in one instruction. */
#include "simd/ops/dot_products.h"
