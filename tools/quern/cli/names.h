/* How the command line spells the library's enums. Each table ends with a NULL name. */
#ifndef QUERN_TOOL_NAMES_H
#define QUERN_TOOL_NAMES_H

struct name {
    const char *text;
    int value;
};

extern const struct name border_names[], compat_names[], coords_names[], dtype_names[],
    filter_names[], fit_names[], isa_names[], layout_names[], nearest_mode_names[], pinning_names[],
    rounding_names[], size_rule_names[];

/* "?" for a value that the table lacks. */
const char *name_of(const struct name *names, int value);

#endif
