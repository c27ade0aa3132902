/* Settings' values from their text. Each reader's refusal names the setting and what it takes. */
#ifndef QUERN_TRITON_VALUES_H
#define QUERN_TRITON_VALUES_H

#include <stddef.h>

#include "triton.h"

struct choice {
    const char *name;
    int value;
};

/* A table of them ends with a NULL name. */
struct setting {
    const char *name;
    triton_error *(*read)(const struct setting *setting, const char *text);
    void *target;
    const struct choice *choices;
};

struct per_channel {
    int count; /* 0 if it was not given */
    float values[4];
};

/* NULL if there is none of this name. */
const struct setting *find_setting(const struct setting *table, const char *name);
triton_error *refuse_unknown_setting(const struct setting *table, const char *name);
triton_error *refuse_value(const struct setting *setting, const char *text, const char *wanted);

/* How many finite numbers or fractions `text` lists between commas; 0 for anything else. */
int scan_numbers(const char *text, double *values, int most);
bool is_whole(double value, double least, double most);

/* Adds to a list with commas between its items. */
void append(char *list, size_t size, const char *item);

/* The comments give each target's type. */
triton_error *read_choice(const struct setting *setting, const char *text);   /* an enum */
triton_error *read_flag(const struct setting *setting, const char *text);     /* int32_t */
triton_error *read_count(const struct setting *setting, const char *text);    /* int32_t, from 1 */
triton_error *read_bound(const struct setting *setting, const char *text);    /* int64_t, from 0 */
triton_error *read_positive(const struct setting *setting, const char *text); /* int64_t, from 1 */
triton_error *read_factor(const struct setting *setting, const char *text);   /* double */
triton_error *read_size(const struct setting *setting, const char *text);     /* quern_size */
triton_error *read_per_channel(const struct setting *setting, const char *text);
triton_error *read_text(const struct setting *setting, const char *text); /* const char * */

#endif
