#include "parallel/wait.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPINS_PER_CLOCK_READ = 16 };

int64_t quern_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time on a core without SMT */
#endif
}

bool quern_spin_while(atomic_uint *word, unsigned value, int64_t deadline_ns)
{
    while (quern_now_ns() < deadline_ns) {
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (atomic_load(word) != value)
                return true;
            relax();
        }
    }
    return false;
}

/* A bare futex: unlike a condition variable, it has no lock that a stalled thread could hold, and
 * no state that a fork could leave broken. */
void quern_sleep_while(atomic_uint *word, unsigned value)
{
    while (atomic_load(word) == value)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void quern_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
