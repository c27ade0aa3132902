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

/* No two live threads have one pthread_t, so a locker needs no lock. A new thread that is given the
 * pthread_t of a dead one inherits its locker. */
struct locker {
    pthread_t owner;
    struct locker *next;
    _Atomic(struct block *) block;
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

static struct locker *own_locker(struct lockers *lockers)
{
    pthread_t self = pthread_self();
    uint64_t hash = (uint64_t)self * UINT64_C(0x9E3779B97F4A7C15);
    _Atomic(struct locker *) *row = &lockers->rows[hash >> (64 - LOCKER_ROW_BITS)];
    struct locker *first = atomic_load(row);
    for (struct locker *locker = first; locker; locker = locker->next) {
        if (pthread_equal(locker->owner, self))
            return locker;
    }
    struct locker *locker = allocate_lines(sizeof *locker);
    if (!locker)
        return NULL;
    *locker = (struct locker){.owner = self, .next = first};
    while (!atomic_compare_exchange_weak(row, &locker->next, locker))
        continue;
    return locker;
}

void *quern_locker_borrow(struct lockers *lockers, int64_t bytes)
{
    struct locker *locker = own_locker(lockers);
    if (!locker)
        return NULL;
    struct block *block = atomic_load(&locker->block);
    if (!holds(block, bytes) && (block = new_block(bytes)))
        replace(&locker->block, block);
    return lend(block, bytes);
}

void quern_lockers_clear(struct lockers *lockers)
{
    for (size_t row = 0; row < COUNT_OF(lockers->rows); row++) {
        struct locker *locker = atomic_exchange(&lockers->rows[row], NULL);
        while (locker) {
            struct locker *next = locker->next;
            replace(&locker->block, NULL);
            free(locker);
            locker = next;
        }
    }
}

bool quern_mailbox_reserve(struct mailbox *mailbox, int64_t bytes)
{
    bytes = max64(bytes, 1);
    if (atomic_load(&mailbox->promised_bytes) >= bytes)
        return true;
    quern_process_lock();
    struct block *block = atomic_load(&mailbox->promised_bytes) < bytes ? new_block(bytes) : NULL;
    if (block) {
        replace(&mailbox->delivered, block);
        atomic_store(&mailbox->promised_bytes, bytes);
    }
    quern_process_unlock();
    return atomic_load(&mailbox->promised_bytes) >= bytes;
}

void *quern_mailbox_borrow(struct mailbox *mailbox, int64_t bytes)
{
    if (atomic_load(&mailbox->delivered))
        replace(&mailbox->in_use, atomic_exchange(&mailbox->delivered, NULL));
    return lend(atomic_load(&mailbox->in_use), bytes);
}

void quern_mailbox_clear(struct mailbox *mailbox)
{
    atomic_store(&mailbox->promised_bytes, 0);
    replace(&mailbox->delivered, NULL);
    replace(&mailbox->in_use, NULL);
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
