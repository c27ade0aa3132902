#include "formats/problem.h"

#include <errno.h>
#include <string.h>

const char *short_read_cause(FILE *file)
{
    return ferror(file) ? strerror(errno) : "the file is truncated";
}
