#include "support/support.h"

#include <sys/mman.h>
#include <unistd.h>

#include "simd/kernels.h"

uint64_t random_bits(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
    return z ^ (z >> 31);
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits(state) % (uint64_t)(high - low + 1));
}

double random_real(uint64_t *state, double low, double high)
{
    return low + (high - low) * ((double)(random_bits(state) >> 11) * 0x1p-53);
}

void random_bytes(uint64_t *state, void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t bits = random_bits(state);
        memcpy((uint8_t *)data + i, &bits, bytes - i < sizeof bits ? bytes - i : sizeof bits);
    }
}

struct guarded guarded_alloc(size_t bytes, bool flush_with_end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t inside = (bytes + page - 1) / page * page;
    struct guarded block = {.mapped = inside + 2 * page};
    block.mapping = mmap(NULL, block.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(block.mapping, MAP_FAILED);
    block.data = (uint8_t *)block.mapping + page;
    if (inside) /* qemu refuses an empty range */
        cr_assert_eq(mprotect(block.data, inside, PROT_READ | PROT_WRITE), 0);
    block.data += flush_with_end ? inside - bytes : 0;
    return block;
}

void guarded_free(struct guarded *block)
{
    munmap(block->mapping, block->mapped);
}

bool is_emulated(void)
{
    const char *value = getenv("QUERN_TEST_EMULATED");
    return value && strcmp(value, "1") == 0;
}

int contexts_per_isa(quern_context *contexts[MAX_ISAS])
{
    int count = 0;
    for (quern_isa isa = QUERN_ISA_SCALAR; isa <= QUERN_ISA_PORTABLE; isa++) {
        if (quern_kernels_for(isa))
            ASSERT_OK(quern_context_create(&(quern_config){.threads = 1, .isa = isa},
                                           &contexts[count++]));
    }
    return count;
}

void contexts_destroy(quern_context **contexts, int count)
{
    for (int i = 0; i < count; i++)
        quern_context_destroy(contexts[i]);
}
