/* Memory for the cases. Running out of it ends the program. */
#ifndef QUERN_BENCH_SCALING_PAGES_H
#define QUERN_BENCH_SCALING_PAGES_H

#include <stddef.h>
#include <stdint.h>

enum { LINE = 64 };

/* Whole cache lines. */
struct span {
    uint8_t *data;
    int64_t lines;
};

/* Release it with free(). */
void *zeroed(size_t count, size_t size);

/* Pages that nobody has touched, so that each will lie near the thread that writes it first. */
struct span span_map(int64_t bytes);
void span_make_untouched(struct span span);
/* With bytes that make an ordinary number in every dtype. */
void span_fill(struct span span);
void span_unmap(struct span span);

/* One of `parts` equal parts. */
static inline struct span span_part(struct span span, int64_t part, int64_t parts)
{
    int64_t begin = span.lines * part / parts;
    return (struct span){span.data + begin * LINE, span.lines * (part + 1) / parts - begin};
}

#endif
