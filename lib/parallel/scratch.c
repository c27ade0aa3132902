#include "parallel/scratch.h"

#include <pthread.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/queue.h>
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
    LIST_ENTRY(block) link; /* in caller_blocks */
    alignas(CACHE_LINE) char data[];
};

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

/* ---- Callers ---- */

static _Thread_local struct block *own_block;
static LIST_HEAD(, block) caller_blocks; /* of all threads, under the process's lock */
static pthread_key_t exit_key;           /* only for its destructor */
static atomic_bool has_key;

static void set_own_block(struct block *block)
{
    quern_process_lock();
    if (own_block)
        LIST_REMOVE(own_block, link);
    if (block)
        LIST_INSERT_HEAD(&caller_blocks, block, link);
    quern_process_unlock();
    free(own_block);
    own_block = block;
}

void *quern_caller_scratch(int64_t bytes)
{
    struct block *block = own_block;
    if (!holds(block, bytes) && (block = new_block(bytes))) {
        set_own_block(block);
        if (atomic_load(&has_key))
            pthread_setspecific(exit_key, &exit_key);
    }
    return lend(block, bytes);
}

void quern_caller_scratch_free(void)
{
    set_own_block(NULL);
}

static void free_at_thread_exit(void *unused)
{
    (void)unused;
    set_own_block(NULL);
}

/* A forked child has none of the other threads. */
static void free_others_blocks(void)
{
    struct block *next = NULL;
    for (struct block *block = LIST_FIRST(&caller_blocks); block; block = next) {
        next = LIST_NEXT(block, link);
        if (block != own_block)
            free(block);
    }
    LIST_INIT(&caller_blocks);
    if (own_block)
        LIST_INSERT_HEAD(&caller_blocks, own_block, link);
}

__attribute__((constructor(101))) static void make_exit_key(void)
{
    atomic_store(&has_key, pthread_key_create(&exit_key, free_at_thread_exit) == 0);
    pthread_atfork(NULL, NULL, free_others_blocks);
}

/* A plugin that holds this code may be unloaded before its callers end. */
__attribute__((destructor(101))) static void delete_exit_key(void)
{
    if (atomic_exchange(&has_key, false))
        pthread_key_delete(exit_key);
}

/* ---- Workers ---- */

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
