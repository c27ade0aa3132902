#include "parallel/host/quota.h"

#include <stdio.h>
#include <string.h>

#include "base/util.h"

enum version { CGROUP_V1, CGROUP_V2 };

/* What is known so far of where the process's group is. */
struct search {
    const char *root, *group;
    enum version version;
};

static FILE *open_in(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* Word 0 or 1 of a file, as a number; 0 for "max" and for a file that is not there. */
static int64_t read_number(const char *folder, const char *name, int word)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char text[64];
    const char *at = fgets(text, sizeof text, file);
    (void)fclose(file);
    if (at && word)
        at = strchr(at, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

static int64_t quota_of_group(const char *folder, enum version version)
{
    bool v2 = version == CGROUP_V2;
    int64_t time = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return 0;
    int64_t period = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_period_us", v2);
    return period > 0 ? ceil_div(saturating_mul(time, 1000), period) : 0;
}

static int64_t tighter(int64_t a, int64_t b)
{
    return a && b ? min64(a, b) : max64(a, b);
}

static int64_t tightest_line(const char *name,
                             int64_t (*quota_of)(char *line, struct search search),
                             struct search search)
{
    FILE *file = open_in(search.root, name);
    if (!file)
        return 0;
    int64_t quota = 0;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 0)
        quota = tighter(quota, quota_of(line, search));
    free(line);
    (void)fclose(file);
    return quota;
}

/* From a group up to the top of what is mounted. */
static int64_t quota_of_ancestors(const char *root, const char *mount, const char *group,
                                  enum version version)
{
    char *folder = NULL;
    if (asprintf(&folder, "%s%s%s", root, mount, group) < 0)
        return 0;
    char *top = folder + strlen(root) + strlen(mount);
    int64_t quota = quota_of_group(folder, version);
    for (char *slash = strrchr(top, '/'); slash; slash = strrchr(top, '/')) {
        *slash = '\0';
        quota = tighter(quota, quota_of_group(folder, version));
    }
    free(folder);
    return quota;
}

static bool lists_cpu(char *controllers)
{
    while (controllers) {
        if (!strcmp(strsep(&controllers, ","), "cpu"))
            return true;
    }
    return false;
}

/* The field that follows `skipped` others; NULL past the end. */
static char *take_field(char **line, int skipped)
{
    while (skipped--)
        strsep(line, " \n");
    return strsep(line, " \n");
}

/* mountinfo writes a space or a backslash in a path as three octal digits after a backslash. */
static void unescape(char *path)
{
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
}

/* A line of mountinfo is "ID PARENT DEVICE SUBTREE MOUNT ... - TYPE SOURCE OPTIONS". */
static int64_t quota_under_mount(char *line, struct search search)
{
    const char *group = search.group;
    enum version version = search.version;
    char *tail = strstr(line, " - ");
    char *type = take_field(&tail, 2);
    char *options = take_field(&tail, 1);
    char *subtree = take_field(&line, 3);
    char *mount = take_field(&line, 0);
    if (!type || !subtree || !mount)
        return 0;
    if (strcmp(type, version == CGROUP_V2 ? "cgroup2" : "cgroup") != 0 ||
        (version == CGROUP_V1 && !lists_cpu(options)))
        return 0;
    unescape(subtree);
    unescape(mount);
    /* A container may have only its own part of the hierarchy mounted. */
    size_t hidden = strcmp(subtree, "/") ? strlen(subtree) : 0;
    if (strncmp(group, subtree, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return 0;
    return quota_of_ancestors(search.root, mount, group + hidden, version);
}

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:GROUP", with no controllers for v2. */
static int64_t quota_of_membership(char *line, struct search search)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    search.group = strsep(&line, "\n");
    if (!controllers || !search.group)
        return 0;
    search.version = *controllers ? CGROUP_V1 : CGROUP_V2;
    if (search.version == CGROUP_V1 && !lists_cpu(controllers))
        return 0;
    return tightest_line("proc/self/mountinfo", quota_under_mount, search);
}

int64_t quern_cpu_quota(const char *root)
{
    return tightest_line("proc/self/cgroup", quota_of_membership, (struct search){.root = root});
}
