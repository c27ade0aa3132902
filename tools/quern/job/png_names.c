#include "job/png_names.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "cli/report.h"

/* Leaves room for a number and ".png" in the 255 bytes that file systems allow. */
enum { MAX_STEM = 230, MAX_NAME = 256 };

/* The input's name without folder and extension, and then `suffix` and ".png". */
static char *png_name(const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    size_t length = dot && dot != stem ? (size_t)(dot - stem) : strlen(stem);
    if (length > MAX_STEM) {
        for (length = MAX_STEM; length > 0 && (stem[length] & 0xC0) == 0x80;)
            length--; /* to the start of a UTF-8 character */
    }
    char name[MAX_NAME];
    (void)snprintf(name, sizeof name, "%.*s%s.png", (int)length, stem, suffix);
    return strdup(name);
}

static bool number_images(const char *path, int64_t count, char **names)
{
    int digits = snprintf(NULL, 0, "%" PRId64, count - 1);
    for (int64_t i = 0; i < count; i++) {
        char suffix[24] = "";
        if (count > 1)
            (void)snprintf(suffix, sizeof suffix, "-%0*" PRId64, digits, i);
        names[i] = png_name(path, suffix);
        if (!names[i])
            return false;
    }
    return true;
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

static bool settle(struct claim *claim, const char *path, void **tree)
{
    struct claim *first = stake(claim, tree), *holder = first;
    while (holder && holder != claim) {
        char suffix[16];
        (void)snprintf(suffix, sizeof suffix, "-%d", ++first->namesakes + 1);
        free(claim->name);
        claim->name = png_name(path, suffix);
        holder = stake(claim, tree);
    }
    if (holder && holder != first)
        report("%s shares its name with an earlier input, and becomes %s", path, claim->name);
    return holder;
}

static void leave(void *claim)
{
    (void)claim;
}

static bool name_after_inputs(const struct operands *inputs, char **names)
{
    struct claim *claims = calloc((size_t)inputs->count, sizeof *claims);
    void *tree = NULL;
    bool ok = claims;
    /* Every input gets the first try at its own name, before any is given a number. */
    for (int i = 0; ok && i < inputs->count; i++) {
        claims[i].name = png_name(inputs->words[i], "");
        ok = stake(&claims[i], &tree);
    }
    for (int i = 0; claims && i < inputs->count; i++) {
        ok = ok && settle(&claims[i], inputs->words[i], &tree);
        names[i] = claims[i].name;
    }
    tdestroy(tree, leave);
    free(claims);
    return ok;
}

bool name_pngs(const struct source *source, char **names)
{
    return source->is_tensor ? number_images(input_of(source->job, 0), source->total, names)
                             : name_after_inputs(&source->job->inputs, names);
}
