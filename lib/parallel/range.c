#include "parallel/range.h"

static const uint64_t OWNER_CAME = UINT64_C(1) << 63;

static uint64_t pack(struct steps range)
{
    return (uint64_t)range.begin << 32 | (uint64_t)range.end;
}

static struct steps unpack(uint64_t word)
{
    return (struct steps){(int64_t)(word >> 32 & MAX_STEPS), (int64_t)(word & MAX_STEPS)};
}

void quern_range_fill(struct shared_range *shared, struct steps range)
{
    atomic_store_explicit(&shared->word, pack(range), memory_order_relaxed);
}

bool quern_range_take(struct shared_range *shared, bool as_owner, int64_t least,
                      struct steps *taken)
{
    uint64_t word = atomic_load(&shared->word);
    for (;;) {
        struct steps left = unpack(word);
        int64_t size = left.end - left.begin;
        if (!size)
            return false;
        if (size >= 2 * least)
            size /= 2;
        /* Until the owner comes, others take from the front too, where it joins their own work. */
        *taken = left;
        if (as_owner || !(word & OWNER_CAME))
            left.begin = taken->end = left.begin + size;
        else
            left.end = taken->begin = left.end - size;
        uint64_t flag = as_owner ? OWNER_CAME : word & OWNER_CAME;
        if (atomic_compare_exchange_weak(&shared->word, &word, pack(left) | flag))
            return true;
    }
}
