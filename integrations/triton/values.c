#include "values.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <quern/preset.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "errors.h"

/* Doubles hold every whole number up to this. */
#define MOST_WHOLE 0x1p53

void append(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    (void)snprintf(list + used, size - used, "%s%s", used ? ", " : "", item);
}

const struct setting *find_setting(const struct setting *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

triton_error *refuse_unknown_setting(const struct setting *table, const char *name)
{
    char names[768] = "";
    for (; table->name; table++)
        append(names, sizeof names, table->name);
    return refuse("there is no setting '%.64s'; there are: %s", name, names);
}

triton_error *refuse_value(const struct setting *setting, const char *text, const char *wanted)
{
    return refuse("%s is '%.128s'; it must be %s", setting->name, text, wanted);
}

/* ---- Names ---- */

/* As for presets' names: capitals count as small letters, and '-' as '_'. */
static int folded(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool is_name(const char *text, const char *name)
{
    text += strspn(text, " ");
    while (*name && folded(*text) == folded(*name)) {
        text++;
        name++;
    }
    return !*name && !text[strspn(text, " ")];
}

triton_error *read_choice(const struct setting *setting, const char *text)
{
    char names[384] = "";
    for (const struct choice *choice = setting->choices; choice->name; choice++) {
        if (is_name(text, choice->name)) {
            memcpy(setting->target, &choice->value, sizeof choice->value);
            return NULL;
        }
        append(names, sizeof names, choice->name);
    }
    return refuse("%s is '%.128s'; it must be one of: %s", setting->name, text, names);
}

triton_error *read_flag(const struct setting *setting, const char *text)
{
    bool on = is_name(text, "true") || is_name(text, "1");
    if (!on && !is_name(text, "false") && !is_name(text, "0"))
        return refuse_value(setting, text, "true or false");
    *(int32_t *)setting->target = on;
    return NULL;
}

triton_error *read_text(const struct setting *setting, const char *text)
{
    *(const char **)setting->target = text;
    return NULL;
}

/* ---- Numbers ---- */

/* Moves `text` past the number, and the spaces after it. */
static double scan_number(const char **text)
{
    char *end = NULL;
    double value = strtod(*text, &end);
    if (end == *text)
        return NAN;
    *text = end + strspn(end, " ");
    return value;
}

int scan_numbers(const char *text, double *values, int most)
{
    for (int count = 0; count < most; text++) {
        double value = scan_number(&text);
        if (*text == '/') {
            text++;
            value /= scan_number(&text);
        }
        if (!(fabs(value) <= FLT_MAX) || (*text && *text != ','))
            return 0;
        values[count++] = value;
        if (!*text)
            return count;
    }
    return 0;
}

bool is_whole(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

triton_error *read_count(const struct setting *setting, const char *text)
{
    double value = 0;
    if (!scan_numbers(text, &value, 1) || !is_whole(value, 1, INT32_MAX))
        return refuse_value(setting, text, "a whole number, 1 or more");
    *(int32_t *)setting->target = (int32_t)value;
    return NULL;
}

static triton_error *read_whole(const struct setting *setting, const char *text, int least)
{
    double value = 0;
    if (!scan_numbers(text, &value, 1) || !is_whole(value, least, MOST_WHOLE))
        return refuse_value(setting, text,
                            least ? "a whole number, 1 or more" : "a whole number, 0 or more");
    *(int64_t *)setting->target = (int64_t)value;
    return NULL;
}

triton_error *read_bound(const struct setting *setting, const char *text)
{
    return read_whole(setting, text, 0);
}

triton_error *read_positive(const struct setting *setting, const char *text)
{
    return read_whole(setting, text, 1);
}

triton_error *read_factor(const struct setting *setting, const char *text)
{
    double value = 0;
    if (!scan_numbers(text, &value, 1) || value <= 0)
        return refuse_value(setting, text, "a number above 0, such as 0.5 or 1/255");
    *(double *)setting->target = value;
    return NULL;
}

triton_error *read_size(const struct setting *setting, const char *text)
{
    double sides[2] = {0};
    int count = scan_numbers(text, sides, 2);
    if (!count || !is_whole(sides[0], 1, INT32_MAX) || !is_whole(sides[count - 1], 1, INT32_MAX))
        return refuse_value(setting, text, "one whole number or HEIGHT,WIDTH, each 1 or more");
    *(quern_size *)setting->target = (quern_size){(int64_t)sides[0], (int64_t)sides[count - 1]};
    return NULL;
}

triton_error *read_per_channel(const struct setting *setting, const char *text)
{
    struct per_channel *list = setting->target;
    double values[4] = {0};
    list->count = scan_numbers(text, values, 4);
    if (!list->count)
        return refuse_value(setting, text, "one number, or one for each channel between commas");
    for (int c = 0; c < list->count; c++)
        list->values[c] = (float)values[c];
    return NULL;
}
