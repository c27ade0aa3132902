#include "schedule.h"

#include "parallel/fp_mode.h"
#include "status.h"
#include "util.h"

quern_status quern_schedule(quern_context *context, struct piece *pieces, size_t count,
                            share_fn *run, const void *job)
{
    (void)context;
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes = max64(bytes, pieces[i].scratch_bytes);
    void *scratch = allocate_lines(bytes);
    if (!scratch)
        return quern_out_of_memory("scratch", bytes);
    fp_mode mode = quern_fp_enter();
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].rows)
            run(job, &(struct share){.piece = i, .end = pieces[i].rows, .scratch = scratch});
    }
    quern_fp_leave(mode);
    free(scratch);
    return QUERN_OK;
}

quern_status quern_schedule_part(quern_context *context, const struct piece *piece, int64_t part,
                                 int64_t parts, share_fn *run, const void *job)
{
    (void)context;
    struct share share = {.begin = (int64_t)((__int128)piece->rows * part / parts),
                          .end = (int64_t)((__int128)piece->rows * (part + 1) / parts),
                          .scratch = allocate_lines(piece->scratch_bytes)};
    if (!share.scratch)
        return quern_out_of_memory("scratch", piece->scratch_bytes);
    fp_mode mode = quern_fp_enter();
    if (share.begin < share.end)
        run(job, &share);
    quern_fp_leave(mode);
    free(share.scratch);
    return QUERN_OK;
}

void quern_schedule_log(const quern_context *context, const char *kernel, const struct piece *piece)
{
    (void)context, (void)kernel, (void)piece;
}
