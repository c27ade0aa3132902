/* Vector loops for turning u8 RGB, which is what cameras' files need. Each does the first pixels of
 * a run of `count`, as many as it returns, and the caller goes on from there. They read up to
 * TURN_RGB_SPARE_BYTES past a source pixel, and write only within the run. */
#ifndef QUERN_CODEC_TURN_RGB_H
#define QUERN_CODEC_TURN_RGB_H

#include <stdint.h>

enum { TURN_RGB_SPARE_BYTES = 4, TURN_RGB_RUNS = 4 };

/* The source's pixels run leftwards from `from`. */
int64_t quern_mirror_rgb(uint8_t *to, const uint8_t *from, int64_t count);

/* Makes TURN_RGB_RUNS runs, `to_step` apart, of as many neighbouring columns. */
int64_t quern_transpose_rgb(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step,
                            int64_t count);

#endif
