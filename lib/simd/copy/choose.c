/* Chooses the loop of a copy from its sizes. */
#include "simd/copy/copy.h"

enum {
    ALIGN_FROM = 512,  /* below this, aligning the stores costs more than the unaligned ones do */
    STREAM_FROM = 2048 /* below this, the plain stores at a copy's ends undo the gain */
};
_Static_assert(ALIGN_FROM <= 2 * MASK_RUN, "a short copy must not outrun its mask");

enum copy_loop quern_runs_loop(const struct copy_kernels *kernels, int64_t bytes)
{
    if (bytes > 2 * kernels->vector_bytes)
        return RUNS_LONG;
    return (enum copy_loop)(RUNS_OF_1 + 63 - __builtin_clzll((uint64_t)(2 * bytes - 1)));
}

enum copy_loop quern_shifts_loop(const struct copy_kernels *kernels, int64_t bytes, bool stream)
{
    if (bytes < ALIGN_FROM)
        return bytes < kernels->vector_bytes ? SHIFTS_UNDER_A_VECTOR : SHIFTS_SHORT;
    return stream && kernels->streams && bytes >= STREAM_FROM ? SHIFTS_STREAMED : SHIFTS_ALIGNED;
}

enum copy_loop quern_transposition_loop(const struct copy_kernels *kernels,
                                        const struct transposition *shape, enum copy_loop preferred)
{
    if (shape->count * shape->element_size < kernels->transposed_bytes)
        return TRANSPOSE_FEW_ROWS;
    return shape->columns * shape->element_size < LANE_BYTES ? TRANSPOSE_BY_INPUT_ROWS : preferred;
}

const char *quern_copy_loop_name(const struct copy_kernels *kernels, enum copy_loop loop)
{
    /* clang-format off */
    static const char *const names[COPY_LOOP_COUNT] = {
        "runs of 1", "runs of 2", "runs of 4", "runs of 8", "runs of 16", "runs of 32",
        "runs of 64", "runs of 128", "long runs",
        "shifts under a vector", "short shifts", "aligned shifts", "streamed shifts",
        "transposing few rows", "transposing by input rows", "transposing by output rows",
        "subsampling by 2", "subsampling by 3", "subsampling by 4", "shuffle and merge"};
    /* clang-format on */
    return kernels->vector_bytes > 1 ? names[loop] : "plain C";
}
