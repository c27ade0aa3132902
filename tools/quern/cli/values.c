/* The readers of flags.h: from an option's text to its value. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/flags.h"
#include "cli/report.h"

bool refuse_value(const struct flag *flag, const char *text, const char *allowed)
{
    return FAILED("--%s is '%s'; it must be %s", flag->name, text, allowed);
}

int scan_integers(const char *text, int64_t least, int64_t *values, int most)
{
    for (int count = 0; count < most;) {
        char *end = NULL;
        errno = 0;
        int64_t value = strtoll(text, &end, 10);
        if (end == text || errno || value < least)
            return 0;
        values[count++] = value;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

int scan_reals(const char *text, double *values, int most)
{
    for (int count = 0; count < most;) {
        char *end = NULL;
        double value = strtod(text, &end);
        if (end != text && *end == '/') {
            text = end + 1;
            value /= strtod(text, &end);
        }
        if (end == text || !isfinite(value))
            return 0;
        values[count++] = value;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

bool read_on(const struct flag *flag, const char *text)
{
    (void)text;
    *(int32_t *)flag->target = 1;
    return true;
}

bool read_text(const struct flag *flag, const char *text)
{
    *(const char **)flag->target = text;
    return *text || refuse_value(flag, text, "at least one character");
}

/* Names are matched in either case, with '_' for '-', as the header spells them. */
static bool spells(const char *text, const char *name)
{
    for (; *text && *name; text++, name++) {
        if (strncasecmp(text, name, 1) != 0 && !(*text == '_' && *name == '-'))
            return false;
    }
    return *text == *name;
}

bool read_name(const struct flag *flag, const char *text)
{
    char allowed[512] = "one of";
    for (const struct name *name = flag->names; name->text; name++) {
        if (spells(text, name->text)) {
            memcpy(flag->target, &name->value, sizeof name->value);
            return true;
        }
        size_t used = strlen(allowed);
        (void)snprintf(allowed + used, sizeof allowed - used, "%s %s",
                       name == flag->names ? "" : ",", name->text);
    }
    return refuse_value(flag, text, allowed);
}

bool read_int32(const struct flag *flag, const char *text)
{
    int64_t value = 0;
    if (!scan_integers(text, INT32_MIN, &value, 1) || value > INT32_MAX)
        return refuse_value(flag, text, "a whole number that fits 32 bits");
    *(int32_t *)flag->target = (int32_t)value;
    return true;
}

bool read_count(const struct flag *flag, const char *text)
{
    return scan_integers(text, 0, flag->target, 1) ||
           refuse_value(flag, text, "a whole number, 0 or more");
}

bool read_positive(const struct flag *flag, const char *text)
{
    return scan_integers(text, 1, flag->target, 1) ||
           refuse_value(flag, text, "a whole number, 1 or more");
}

bool read_pair(const struct flag *flag, const char *text)
{
    int64_t *pair = flag->target;
    int count = scan_integers(text, 1, pair, 2);
    if (count == 1)
        pair[1] = pair[0];
    return count || refuse_value(flag, text, "one whole number or H,W, each 1 or more");
}

bool read_real(const struct flag *flag, const char *text)
{
    return scan_reals(text, flag->target, 1) || refuse_value(flag, text, "a finite number");
}
