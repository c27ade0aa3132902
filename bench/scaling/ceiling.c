#include "ceiling.h"

#include <math.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* How far ahead lines are asked for. A prefetch beyond the end is harmless. */
enum { AHEAD = 2048 };

static const double TURN_SECONDS = 0.005;

enum stores { CACHED, STREAMED };

struct way {
    task_fn *task;
    enum stores stores;
    int streams; /* parts of a thread's part that advance together, each with its own prefetcher */
    bool prefetches;
};

struct traffic {
    struct span src, dst;
    int threads;
    const struct way *way;
};

/* One access moves a whole line between the caches, and costs the core the least. */
static inline void read_line(const uint8_t *line, bool prefetches)
{
    if (prefetches)
        __builtin_prefetch(line + AHEAD);
    (void)*(const volatile uint8_t *)line;
}

static inline void write_line(uint8_t *line, enum stores stores)
{
#ifdef __SSE2__
    if (stores == STREAMED) {
        for (int i = 0; i < LINE / 16; i++)
            _mm_stream_si128((__m128i *)line + i, _mm_setzero_si128());
        return;
    }
#endif
    if (stores == STREAMED)
        memset(line, 0, LINE); /* elsewhere, whole lines are what a core may stream */
    else
        *(volatile uint8_t *)line = 0;
}

/* Reads and writes in step, as a kernel does. */
static void move_lines(void *argument, int thread)
{
    enum { STEP_LINES = 32 };
    const struct traffic *traffic = argument;
    const struct way way = *traffic->way;
    const struct span src = span_part(traffic->src, thread, traffic->threads);
    const struct span dst = span_part(traffic->dst, thread, traffic->threads);
    const int64_t reads = src.lines / way.streams;
    const int64_t writes = dst.lines / way.streams;
    const int64_t steps = (src.lines + dst.lines) / STEP_LINES + 1;
    /* In 32.32 fixed point, rounded up so that the last step reaches the end. */
    const int64_t read_pace = (reads << 32) / steps + 1;
    const int64_t write_pace = (writes << 32) / steps + 1;
    for (int64_t step = 1, read = 0, written = 0; step <= steps; step++) {
        int64_t read_end = step * read_pace >> 32;
        int64_t write_end = step * write_pace >> 32;
        for (int stream = 0; stream < way.streams; stream++) {
            for (int64_t line = read; line < read_end; line++)
                read_line(src.data + (stream * reads + line) * LINE, way.prefetches);
            for (int64_t line = written; line < write_end; line++)
                write_line(dst.data + (stream * writes + line) * LINE, way.stores);
        }
        read = read_end;
        written = write_end;
    }
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* All the reads and then all the writes, since memset may fill a line without reading it first. */
static void read_then_fill(void *argument, int thread)
{
    const struct traffic *traffic = argument;
    struct span src = span_part(traffic->src, thread, traffic->threads);
    struct span dst = span_part(traffic->dst, thread, traffic->threads);
    for (int64_t line = 0; line < src.lines; line++)
        read_line(src.data + line * LINE, false);
    memset(dst.data, 0, (size_t)dst.lines * LINE);
}

double ceiling_rate(struct crew *crew, struct span src, struct span dst)
{
    static const struct way ways[] = {
        {.task = read_then_fill},
        {move_lines, CACHED, .streams = 4},
        {move_lines, CACHED, .streams = 8},
        {move_lines, STREAMED, .streams = 4},
        {move_lines, STREAMED, .streams = 4, .prefetches = true},
        {move_lines, STREAMED, .streams = 8, .prefetches = true},
        {move_lines, STREAMED, .streams = 16},
    };
    double best = 0;
    for (const struct way *way = ways; way < ways + COUNT_OF(ways); way++) {
        struct traffic traffic = {src, dst, crew_threads(crew), way};
        best = fmax(best, crew_rate(crew, way->task, &traffic, TURN_SECONDS));
    }
    return best;
}
