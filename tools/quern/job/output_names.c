#include "job/output_names.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "cli/report.h"

/* Leaves room for numbers and an extension in the 255 bytes that file systems allow. */
enum { MAX_STEM = 230, MAX_NAME = 256 };

struct naming {
    const struct file_list *inputs;
    const char *extension;
    int64_t per_input; /* results */
    void *tree;        /* of the names that are taken */
};

static const char *path_of(const struct naming *naming, int64_t result)
{
    return naming->inputs->paths[result / naming->per_input];
}

/* The input's name without folder and extension; the result's number, if the input has several;
 * and `suffix`. */
static char *make_name(const struct naming *naming, int64_t result, const char *suffix)
{
    const char *path = path_of(naming, result);
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    size_t length = dot && dot != stem ? (size_t)(dot - stem) : strlen(stem);
    if (length > MAX_STEM) {
        for (length = MAX_STEM; length > 0 && (stem[length] & 0xC0) == 0x80;)
            length--; /* to the start of a UTF-8 character */
    }
    char number[24] = "", name[MAX_NAME];
    if (naming->per_input > 1)
        (void)snprintf(number, sizeof number, "-%0*" PRId64,
                       snprintf(NULL, 0, "%" PRId64, naming->per_input - 1),
                       result % naming->per_input);
    (void)snprintf(name, sizeof name, "%.*s%s%s.%s", (int)length, stem, number, suffix,
                   naming->extension);
    return strdup(name);
}

struct claim {
    char *name;
    int namesakes; /* later inputs that wanted this name */
};

/* Ignores case, as the output's file system may. */
static int compare_claims(const void *a, const void *b)
{
    return strcasecmp(((const struct claim *)a)->name, ((const struct claim *)b)->name);
}

/* Returns the claim that holds the name, which is this one if it was free; NULL without memory. */
static struct claim *stake(struct claim *claim, void **tree)
{
    struct claim **holder = claim->name ? tsearch(claim, tree, compare_claims) : NULL;
    return holder ? *holder : NULL;
}

static bool settle(struct naming *naming, struct claim *claim, int64_t result)
{
    void **tree = &naming->tree;
    struct claim *first = stake(claim, tree), *holder = first;
    while (holder && holder != claim) {
        char suffix[16];
        (void)snprintf(suffix, sizeof suffix, "-%d", ++first->namesakes + 1);
        free(claim->name);
        claim->name = make_name(naming, result, suffix);
        holder = stake(claim, tree);
    }
    if (holder && holder != first)
        report("%s shares its name with an earlier input, and becomes %s", path_of(naming, result),
               claim->name);
    return holder;
}

static void leave(void *claim)
{
    (void)claim;
}

bool name_pictures(const struct source *source, const char *extension, int64_t count, char **names)
{
    const struct file_list *inputs = &source->job->inputs;
    struct naming naming = {inputs, extension, count / inputs->count, NULL};
    struct claim *claims = calloc((size_t)count + 1, sizeof *claims);
    bool ok = claims;
    /* Every input gets the first try at its own name, before any is given a number. */
    for (int64_t i = 0; ok && i < count; i++) {
        claims[i].name = make_name(&naming, i, "");
        ok = stake(&claims[i], &naming.tree);
    }
    for (int64_t i = 0; claims && i < count; i++) {
        ok = ok && settle(&naming, &claims[i], i);
        names[i] = claims[i].name;
    }
    tdestroy(naming.tree, leave);
    free(claims);
    return ok;
}
