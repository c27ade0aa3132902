#ifndef QUERN_BASE_QUANTIZATION_H
#define QUERN_BASE_QUANTIZATION_H

#include <stdint.h>

/* real = scale * (stored - zero_point) */
struct quantization {
    float scale;
    int32_t zero_point;
};

#endif
