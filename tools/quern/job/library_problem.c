/* The library's refusals, in the command's terms. */
#include <string.h>

#include "job/job.h"

/* Where a message's fields do not point at an option by their names. */
static const char *const hints[][2] = {
    {"image.c is", "; --channels sets the output's, --input-layout finds a tensor's, and "
                   "--keep-format keeps a picture gray"},
    {"dst.dtype is", "; resize takes --background only for 8 bits and floats"},
    {"preset.size is", "; raise --size, or lower --short-side or --long-side"},
    {"rounding is", "; --rounding detr goes with --short-side, and sam with --long-side alone"},
};

bool library_problem(struct problem *problem)
{
    const char *cause = quern_last_error(), *hint = "";
    /* The index that heads the message is of the call, and means nothing to the user. */
    const char *colon = strstr(cause, ": ");
    if (quern_last_error_index() >= 0 && colon)
        cause = colon + 2;
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        if (strncmp(cause, hints[i][0], strlen(hints[i][0])) == 0)
            hint = hints[i][1];
    }
    if (strncmp(cause, "compat ", 7) == 0 && strstr(cause, " for dtype "))
        hint = "; --compat none has every filter for u8, u16 and f32";
    return PROBLEM(problem, "%s%s", cause, hint);
}
