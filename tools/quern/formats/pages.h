#ifndef QUERN_TOOL_PAGES_H
#define QUERN_TOOL_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

/* Memory for pixels, to be freed. In small pages, a large photograph takes nearly as long to fault
 * in as to decode. */
static inline void *allocate_pixels(size_t bytes)
{
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
    void *data = NULL;
    size_t alignment = bytes >= 4 * (size_t)HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    if (posix_memalign(&data, alignment, bytes ? bytes : 1) != 0)
        return NULL;
    if (alignment == HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

#endif
