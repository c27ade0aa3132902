/* Memory that one round hands on to the next. */
#ifndef QUERN_TOOL_MEMORY_H
#define QUERN_TOOL_MEMORY_H

#include <quern/quern.h>
#include <stdbool.h>

struct buffer {
    void *data; /* to be freed */
    int64_t bytes;
};

/* Whether this machine has that much memory at all. */
bool fits_in_memory(int64_t bytes);

/* Points dense tensors, one after another, into the buffer, which grows if it must. */
bool place_tensors(struct buffer *buffer, quern_tensor *tensors, size_t count);

#endif
