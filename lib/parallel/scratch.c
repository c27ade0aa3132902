#include "parallel/scratch.h"

#include <pthread.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "parallel/process.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

struct block {
    int64_t bytes;
    alignas(CACHE_LINE) char data[];
};

/* A thread's block as a caller, which goes when the thread does. The destructor is the C library's,
 * so it outlasts any unloading of this code. */
static pthread_key_t caller_key;
static bool has_caller_key;

__attribute__((constructor(101))) static void make_caller_key(void)
{
    has_caller_key = pthread_key_create(&caller_key, free) == 0;
}

static struct block *new_block(int64_t bytes)
{
    struct block *block = allocate_lines(saturating_add(bytes, sizeof *block));
    if (block)
        block->bytes = bytes;
    return block;
}

static bool holds(const struct block *block, int64_t bytes)
{
    return block && block->bytes >= bytes;
}

/* A block may be larger than the loan, and AddressSanitizer should still see an overrun. */
static void *lend(struct block *block, int64_t bytes)
{
    if (!holds(block, bytes))
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(block->data, (size_t)bytes);
    ASAN_POISON_MEMORY_REGION(block->data + bytes, (size_t)(block->bytes - bytes));
    return block->data;
}

/* Frees last, so that a fork at any moment leaves the child no pointer to freed memory. */
static void replace(_Atomic(struct block *) *holder, struct block *block)
{
    free(atomic_exchange(holder, block));
}

void *quern_caller_scratch(int64_t bytes)
{
    if (!has_caller_key)
        return NULL;
    struct block *block = pthread_getspecific(caller_key);
    if (holds(block, bytes))
        return lend(block, bytes);
    struct block *larger = new_block(bytes);
    if (!larger || pthread_setspecific(caller_key, larger) != 0) {
        free(larger);
        return NULL;
    }
    free(block);
    return lend(larger, bytes);
}

void quern_caller_scratch_free(void)
{
    struct block *block = has_caller_key ? pthread_getspecific(caller_key) : NULL;
    if (block && pthread_setspecific(caller_key, NULL) == 0)
        free(block);
}

bool quern_worker_scratch_reserve(struct worker_scratch *scratch, int64_t bytes)
{
    bytes = max64(bytes, 1);
    if (atomic_load(&scratch->reserved_bytes) >= bytes)
        return true;
    quern_process_lock();
    struct block *block = atomic_load(&scratch->reserved_bytes) < bytes ? new_block(bytes) : NULL;
    if (block) {
        replace(&scratch->pending, block);
        atomic_store(&scratch->reserved_bytes, bytes);
    }
    quern_process_unlock();
    return atomic_load(&scratch->reserved_bytes) >= bytes;
}

void *quern_worker_scratch_borrow(struct worker_scratch *scratch, int64_t bytes)
{
    if (atomic_load(&scratch->pending))
        replace(&scratch->in_use, atomic_exchange(&scratch->pending, NULL));
    return lend(atomic_load(&scratch->in_use), bytes);
}

void quern_worker_scratch_clear(struct worker_scratch *scratch)
{
    atomic_store(&scratch->reserved_bytes, 0);
    replace(&scratch->pending, NULL);
    replace(&scratch->in_use, NULL);
}

/* The pages go back to the system and the addresses stay, so the next huge call need not allocate
 * either. It pays page faults, which are little beside the work that needs so much. */
void quern_scratch_return(void *scratch, int64_t bytes)
{
    if (bytes <= SCRATCH_KEPT_BYTES)
        return;
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t skew = (int64_t)((uintptr_t)scratch % (uintptr_t)page);
    int64_t begin = round_up(skew + SCRATCH_KEPT_BYTES, page) - skew;
    if (bytes - begin >= page)
        madvise((char *)scratch + begin, (size_t)((bytes - begin) / page * page), MADV_DONTNEED);
}
