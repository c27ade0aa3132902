#include "pages.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(EXIT_FAILURE, "%zu times %zu bytes", count, size);
    return memory;
}

struct span span_map(int64_t bytes)
{
    int64_t lines = (bytes + LINE - 1) / LINE;
    void *data = mmap(NULL, (size_t)lines * LINE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        err(EXIT_FAILURE, "%lld bytes", (long long)bytes);
    return (struct span){data, lines};
}

void span_make_untouched(struct span span)
{
    if (madvise(span.data, (size_t)span.lines * LINE, MADV_DONTNEED) != 0)
        warn("cannot give pages back");
}

void span_fill(struct span span)
{
    memset(span.data, 0x30, (size_t)span.lines * LINE);
}

void span_unmap(struct span span)
{
    munmap(span.data, (size_t)span.lines * LINE);
}
