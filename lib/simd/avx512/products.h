/* AVX-512 multiplies neighbours and adds the products in one instruction. */
#include "simd/lanes/dot_products.h"
