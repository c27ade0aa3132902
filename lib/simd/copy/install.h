/* Unfold's vector kernels. Each works from a copy of its description, because the compiler must
 * assume that a store of bytes changes the original.
 *
 * A tier's moves.h supplies the following. A lane is 16 bytes; `element_size` and `step` are
 * constants.
 *
 *   move_load_lanes(base, offsets, step)  lane i from base + offsets[i * step]
 *   move_spread_lane(from, picks)         byte i is from[picks[i]] (0 to 15), or 0 for NO_PICK
 *   move_zip_low, _high(a, b, item)       per lane, the items of one half of a and b in turns
 *   move_pick(from, step, item)           every step-th item of `step` vectors; step is 2, 3 or 4
 *   move_store_first(to, v, bytes)        fewer bytes than a vector has
 *   move_stream(to, v)                    an aligned store, past the caches if MOVE_STREAMS
 *   move_end_streams()                    orders those stores before later ones */
#ifndef QUERN_SIMD_COPY_INSTALL_H
#define QUERN_SIMD_COPY_INSTALL_H

#include "simd/copy/copy.h"
#include "vec.h"

void TIERED(quern_install_unfold_copies)(struct unfold_kernels *kernels);
void TIERED(quern_install_unfold_shuffles)(struct unfold_kernels *kernels);

#endif
