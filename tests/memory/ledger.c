#include "memory/ledger.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MAX_BLOCKS = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ledger ledger;
static void *blocks[MAX_BLOCKS];
static int64_t doomed_attempt;
static bool is_open;

void open_ledger(int64_t doomed)
{
    pthread_mutex_lock(&lock);
    ledger = (struct ledger){0};
    doomed_attempt = doomed;
    is_open = true;
    pthread_mutex_unlock(&lock);
}

static struct ledger copy_ledger(bool stays_open)
{
    pthread_mutex_lock(&lock);
    struct ledger copy = ledger;
    is_open = stays_open;
    pthread_mutex_unlock(&lock);
    return copy;
}

struct ledger read_ledger(void)
{
    return copy_ledger(true);
}

struct ledger close_ledger(void)
{
    return copy_ledger(false);
}

static bool grant(size_t bytes)
{
    pthread_mutex_lock(&lock);
    bool granted = !is_open || ++ledger.attempts != doomed_attempt;
    ledger.bytes += is_open && granted ? (int64_t)bytes : 0;
    pthread_mutex_unlock(&lock);
    return granted;
}

static void *enter(void *block)
{
    pthread_mutex_lock(&lock);
    if (is_open && block) {
        if (ledger.unfreed == MAX_BLOCKS)
            abort();
        blocks[ledger.unfreed++] = block;
    }
    pthread_mutex_unlock(&lock);
    return block;
}

static void *strike(void *block)
{
    pthread_mutex_lock(&lock);
    for (int64_t i = 0; i < ledger.unfreed; i++) {
        if (blocks[i] == block)
            blocks[i] = blocks[--ledger.unfreed];
    }
    pthread_mutex_unlock(&lock);
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
__typeof__(aligned_alloc) __real_aligned_alloc, __wrap_aligned_alloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(free) __real_free, __wrap_free;
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return grant(bytes) ? enter(__real_aligned_alloc(alignment, bytes)) : NULL;
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return grant(count * bytes) ? enter(__real_calloc(count, bytes)) : NULL;
}

void __wrap_free(void *block)
{
    __real_free(strike(block));
}

void *__wrap_malloc(size_t bytes)
{
    return grant(bytes) ? enter(__real_malloc(bytes)) : NULL;
}

void *__wrap_realloc(void *block, size_t bytes)
{
    return grant(bytes) ? enter(__real_realloc(strike(block), bytes)) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */
