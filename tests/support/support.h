/* Shared by the tests: seeded randomness, guard pages, and a context per instruction set. */
#ifndef QUERN_TESTS_SUPPORT_H
#define QUERN_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <quern/quern.h>
#include <stdbool.h>
#include <string.h>

#include "base/util.h"

#define ASSERT_OK(call) cr_assert_eq((call), QUERN_OK, "%s", quern_last_error())

/* The call fails with `status`, and its message holds `words`. */
#define EXPECT_REFUSED(call, status, words)                                                        \
    do {                                                                                           \
        quern_status answer = (call);                                                              \
        cr_expect(answer == (status) && strstr(quern_last_error(), (words)),                       \
                  "wanted %s about '%s', got %s: %s", quern_status_name(status), (words),          \
                  quern_status_name(answer), quern_last_error());                                  \
    } while (0)

/* splitmix64; `state` starts as the seed. */
uint64_t random_bits(uint64_t *state);
int64_t random_between(uint64_t *state, int64_t low, int64_t high); /* both included */
double random_real(uint64_t *state, double low, double high);
void random_bytes(uint64_t *state, void *data, size_t bytes);

/* Memory between two unreadable pages, flush with one of them. */
struct guarded {
    uint8_t *data;
    void *mapping;
    size_t mapped;
};

struct guarded guarded_alloc(size_t bytes, bool flush_with_end);
void guarded_free(struct guarded *block);

/* Under a slow emulator, tests draw fewer cases. */
bool is_emulated(void);

enum { MAX_ISAS = 4 };

/* Makes a one-thread context for each instruction set of this CPU, scalar first, and counts them.
 */
int contexts_per_isa(quern_context *contexts[MAX_ISAS]);
void contexts_destroy(quern_context **contexts, int count);

#endif
