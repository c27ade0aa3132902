/* One struct of function pointers per tier: filled with C, then overwritten by the tier. */
#ifndef QUERN_SIMD_KERNELS_H
#define QUERN_SIMD_KERNELS_H

#include <quern/quern.h>

#include "simd/convolution/convolution.h"
#include "simd/copy/copy.h"
#include "simd/cpu.h"
#include "simd/pixels/pixels.h"
#include "simd/two_tap/two_tap.h"

struct kernels {
    const char *name;                 /* as docs/tiers.md lists it */
    const struct kernels *half_width; /* for the work that suits it better; or NULL */
    quern_isa isa;
    int vector_bytes;                     /* 1 for the scalar tier */
    const struct weight_kernels *weights; /* simd/weights/weights.h */
    struct two_tap_kernels two_tap;
    struct convolution_kernels convolution;
    struct pixel_kernels pixels;
    struct copy_kernels copy;
    const struct fold_kernels *fold; /* simd/fold/fold.h */
};

/* NULL if this CPU or this build lacks the tier. */
const struct kernels *quern_kernels_of_tier(enum tier tier);

/* The best tier of an instruction set, or of all for QUERN_ISA_AUTO; NULL if there is none. */
const struct kernels *quern_kernels_for(quern_isa isa);

/* Each family's reference.c fills in its part of the scalar tier. */
void quern_install_convolution_scalar(struct kernels *kernels);
void quern_install_pixels_scalar(struct kernels *kernels);
void quern_install_copy_scalar(struct kernels *kernels);
void quern_install_fold_scalar(struct kernels *kernels);
void quern_install_weights_scalar(struct kernels *kernels);

/* install.c, compiled once for each vector tier. */
void quern_install_portable(struct kernels *kernels);
void quern_install_avx2(struct kernels *kernels);
void quern_install_avx512(struct kernels *kernels);
void quern_install_avx512_vnni(struct kernels *kernels);
void quern_install_avx512_vbmi(struct kernels *kernels);
void quern_install_neon(struct kernels *kernels);
void quern_install_neon_dot(struct kernels *kernels);

#endif
