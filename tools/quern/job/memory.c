#include "job/memory.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/report.h"
#include "formats/npy.h"
#include "formats/pages.h"

bool fits_in_memory(int64_t bytes)
{
    return bytes / sysconf(_SC_PAGESIZE) < sysconf(_SC_PHYS_PAGES);
}

bool place_tensors(struct buffer *buffer, quern_tensor *tensors, size_t count)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += tensor_bytes(&tensors[i]);
    if (!buffer->data || bytes > buffer->bytes) {
        free(buffer->data);
        buffer->bytes = bytes;
        buffer->data = allocate_pixels((size_t)bytes);
        if (!buffer->data)
            return FAILED("out of memory: %" PRId64 " bytes for a round of images", bytes);
    }
    uint8_t *next = buffer->data;
    for (size_t i = 0; i < count; i++) {
        tensors[i].data = next;
        next += tensor_bytes(&tensors[i]);
    }
    return true;
}
