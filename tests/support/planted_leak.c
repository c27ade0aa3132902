/* `./dev test-sanitizers` requires that the first of these pass, and the second fail. */
#include "support/support.h"

enum { CONTEXTS = 8 }; /* several, since a stale pointer on the stack can hide one */

static void make_contexts(bool destroy)
{
    for (int i = 0; i < CONTEXTS; i++) {
        quern_context *context = NULL;
        ASSERT_OK(quern_context_create(&(quern_config){.threads = 1}, &context));
        if (destroy)
            quern_context_destroy(context);
    }
}

Test(planted, no_leak)
{
    make_contexts(true);
}

Test(planted, leak)
{
    make_contexts(false);
}
