/* Keeps account of the library's allocations, and can fail one. The linker sends them here. */
#ifndef QUERN_TESTS_MEMORY_LEDGER_H
#define QUERN_TESTS_MEMORY_LEDGER_H

#include <stdint.h>

struct ledger {
    int64_t attempts, bytes; /* since it was opened */
    int64_t unfreed;         /* of those blocks */
};

/* Starts a new account, in which attempt number `doomed` fails; 0 spares them all. */
void open_ledger(int64_t doomed);
struct ledger read_ledger(void);
/* Later allocations are neither counted nor failed. */
struct ledger close_ledger(void);

#endif
