/* Output is written into a hidden folder on its destination's file system, and renamed from there
 * once all of it is whole. A process has one such folder. Failures set errno. */
#ifndef QUERN_TOOL_STAGING_H
#define QUERN_TOOL_STAGING_H

#include <stdbool.h>
#include <stdio.h>

/* From now on Ctrl-C and its kin discard the folder before they end the process. To be called
 * before any thread exists. Reports its own failure. */
bool discard_staging_on_signals(void);

/* Starts staging files for `folder`, which need not exist yet if its parent does. */
bool staging_open(const char *folder);

/* May be called from any thread. */
FILE *staging_create(const char *name);
/* Closes the file in any case. */
bool staging_finish(FILE *file, const char *name);

/* Moves those of the files that were written. No signal interrupts it. */
bool staging_commit(char *const *names, const bool *written, size_t count);

/* Removes the folder and what is left in it. */
void staging_discard(void);

#endif
