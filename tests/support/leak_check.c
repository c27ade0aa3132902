/* LeakSanitizer looks for leaks at exit, by when Criterion has counted the test as passed. The
 * linker sends each test's body through here, where a leak still fails it. */
#include <sanitizer/lsan_interface.h>

#include "parallel/openmp.h"

/* Criterion declares the body without arguments, and passes a parameterized test one. */
typedef void body_fn(void *parameter);

static body_fn *test_body;

static void run_and_check(void *parameter)
{
    test_body(parameter);
    __lsan_do_leak_check();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
void __real_criterion_internal_test_main(body_fn *body);
void __wrap_criterion_internal_test_main(body_fn *body);

void __wrap_criterion_internal_test_main(body_fn *body)
{
    test_body = body;
    __real_criterion_internal_test_main(run_and_check);
}

__typeof__(quern_openmp_region) __real_quern_openmp_region, __wrap_quern_openmp_region;

/* libomp 14 leaks when a region is larger than an earlier one. It allocates on the team's leader,
 * which does no work. A suppression of libomp would hide the workers' leaks too. */
void __wrap_quern_openmp_region(int threads, region_fn *body, void *argument)
{
    __lsan_disable();
    __real_quern_openmp_region(threads, body, argument);
    __lsan_enable();
}
/* NOLINTEND(bugprone-reserved-identifier) */
