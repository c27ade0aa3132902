#include "batch.h"

#include "parallel/fp_mode.h"
#include "status.h"
#include "util.h"

enum { PIECES_ON_STACK = 32 };

static quern_status measure_all(size_t count, const char *member, measure_fn *measure,
                                const void *job, struct piece *pieces)
{
    for (size_t i = 0; i < count; i++) {
        quern_status status = measure(job, i, &pieces[i]);
        if (status != QUERN_OK && member)
            quern_locate_error(member, i);
        TRY(status);
    }
    return QUERN_OK;
}

quern_status quern_run_batch(quern_context *context, size_t count, const char *member,
                             measure_fn *measure, share_fn *run, const void *job)
{
    if (count > PTRDIFF_MAX / sizeof(quern_tensor))
        return FAIL(QUERN_TOO_LARGE, "count is %zu; it must be at most %zu", count,
                    PTRDIFF_MAX / sizeof(quern_tensor));
    struct piece few[PIECES_ON_STACK];
    int64_t bytes = (int64_t)(count * sizeof(struct piece));
    struct piece *pieces = count <= PIECES_ON_STACK ? few : allocate_lines(bytes);
    if (!pieces)
        return quern_out_of_memory("the list of images", bytes);
    fp_mode mode = quern_fp_enter();
    quern_status status = measure_all(count, member, measure, job, pieces);
    quern_fp_leave(mode);
    if (status == QUERN_OK && count)
        status = quern_schedule(context, pieces, count, run, job);
    if (pieces != few)
        free(pieces);
    return status;
}
