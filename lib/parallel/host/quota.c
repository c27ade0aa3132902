#include "parallel/host/quota.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/util.h"

enum version { CGROUP_V1, CGROUP_V2 };

/* What is known so far of where the process's group is. */
struct search {
    const char *root, *controller, *group;
    int64_t (*quota_of_group)(const char *folder, enum version version); /* 0 = none */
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

/* The number that starts a file, or else follows the first `separator`; 0 for "max" and for a file
 * that is not there. */
static int64_t read_number(const char *folder, const char *name, char separator)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char text[64];
    const char *at = fgets(text, sizeof text, file);
    (void)fclose(file);
    if (at && separator && (at = strchr(at, separator)))
        at++;
    return at ? strtoll(at, NULL, 10) : 0;
}

static int64_t cpu_quota_of_group(const char *folder, enum version version)
{
    bool v2 = version == CGROUP_V2;
    int64_t time = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return 0;
    int64_t period = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_period_us", v2 ? ' ' : 0);
    return period > 0 ? ceil_div(saturating_mul(time, 1000), period) : 0;
}

static int64_t spare_pids_of_group(const char *folder, enum version version)
{
    (void)version;
    int64_t most = read_number(folder, "pids.max", 0);
    return most > 0 ? max64(most - read_number(folder, "pids.current", 0), 1) : 0;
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
static int64_t quota_of_ancestors(const char *mount, const char *group, struct search search)
{
    char *folder = NULL;
    if (asprintf(&folder, "%s%s%s", search.root, mount, group) < 0)
        return 0;
    char *top = folder + strlen(search.root) + strlen(mount);
    int64_t quota = search.quota_of_group(folder, search.version);
    for (char *slash = strrchr(top, '/'); slash; slash = strrchr(top, '/')) {
        *slash = '\0';
        quota = tighter(quota, search.quota_of_group(folder, search.version));
    }
    free(folder);
    return quota;
}

static bool lists(char *controllers, const char *wanted)
{
    while (controllers) {
        if (!strcmp(strsep(&controllers, ","), wanted))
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
        (version == CGROUP_V1 && !lists(options, search.controller)))
        return 0;
    unescape(subtree);
    unescape(mount);
    /* A container may have only its own part of the hierarchy mounted. */
    size_t hidden = strcmp(subtree, "/") ? strlen(subtree) : 0;
    if (strncmp(group, subtree, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return 0;
    return quota_of_ancestors(mount, group + hidden, search);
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
    if (search.version == CGROUP_V1 && !lists(controllers, search.controller))
        return 0;
    return tightest_line("proc/self/mountinfo", quota_under_mount, search);
}

int64_t quern_cpu_quota(const char *root)
{
    struct search search = {root, "cpu", .quota_of_group = cpu_quota_of_group};
    return tightest_line("proc/self/cgroup", quota_of_membership, search);
}

/* 0 = none. */
static int64_t resource_limit(int resource)
{
    struct rlimit limit;
    bool finite = getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX;
    return finite ? max64((int64_t)limit.rlim_cur, 1) : 0;
}

int64_t quern_spare_threads(const char *root)
{
    enum { NEVER_OVERCOMMIT = 2 };
    if (resource_limit(RLIMIT_AS) || resource_limit(RLIMIT_DATA) ||
        read_number(root, "proc/sys/vm/overcommit_memory", 0) == NEVER_OVERCOMMIT)
        return 0;
    int64_t most = tighter(resource_limit(RLIMIT_NPROC),
                           tighter(read_number(root, "proc/sys/kernel/threads-max", 0),
                                   read_number(root, "proc/sys/kernel/pid_max", 0)));
    /* RLIMIT_NPROC counts a user's threads, which are at most all of the system's. */
    int64_t spare = most ? max64(most - read_number(root, "proc/loadavg", '/'), 1) : INT64_MAX;
    struct search search = {root, "pids", .quota_of_group = spare_pids_of_group};
    return tighter(spare, tightest_line("proc/self/cgroup", quota_of_membership, search));
}
