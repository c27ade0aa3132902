/* The CPU quota and the limits on threads, read from pretend /proc and /sys trees. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "parallel/harness.h"
#include "parallel/host/quota.h"

static char root[] = "/tmp/quern-quota-XXXXXX";

static void make_root(void)
{
    cr_assert_not_null(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_root(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(quota, .init = make_root, .fini = remove_root);

static void put(const char *name, const char *text)
{
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + sizeof root, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

Test(quota, v2_takes_the_tightest_of_a_group_and_its_ancestors)
{
    put("proc/self/cgroup", "0::/pods/web\n");
    put("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
    put("sys/fs/cgroup/pods/web/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/pods/other/cpu.max", "10000 100000\n");
    cr_expect_eq(quern_cpu_quota(root), 0);
    put("sys/fs/cgroup/pods/web/cpu.max", "400000 100000\n");
    cr_expect_eq(quern_cpu_quota(root), 4000);
    put("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
    cr_expect_eq(quern_cpu_quota(root), 2500);
    put("sys/fs/cgroup/cpu.max", "50000 100000\n");
    cr_expect_eq(quern_cpu_quota(root), 500);
}

Test(quota, v1_in_a_container_that_sees_only_its_own_subtree)
{
    put("proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpuacct,cpu:/docker/abc/job\n0::/\n");
    put("proc/self/mountinfo",
        "1 0 0:1 /docker/abc /sets ro - cgroup cgroup rw,cpuset\n"
        "2 0 0:2 /docker/ab /other ro - cgroup cgroup rw,cpu,cpuacct\n"
        "3 0 0:2 /docker/abc /my\\040cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
    put("sets/cpu.cfs_quota_us", "1000\n");
    put("sets/cpu.cfs_period_us", "100000\n");
    put("my cpu/cpu.cfs_quota_us", "-1\n");
    put("my cpu/cpu.cfs_period_us", "100000\n");
    cr_expect_eq(quern_cpu_quota(root), 0);
    put("my cpu/cpu.cfs_quota_us", "300000\n");
    cr_expect_eq(quern_cpu_quota(root), 3000);
    put("my cpu/job/cpu.cfs_quota_us", "150000\n");
    put("my cpu/job/cpu.cfs_period_us", "100000\n");
    cr_expect_eq(quern_cpu_quota(root), 1500);
}

Test(quota, missing_or_garbled_files_mean_no_quota)
{
    cr_expect_eq(quern_cpu_quota(root), 0);
    put("proc/self/cgroup", "nonsense\n\n0::/\n");
    cr_expect_eq(quern_cpu_quota(root), 0);
    put("proc/self/mountinfo", "\n - \n1 2 - cgroup2\n1 0 0:1 / /cg rw - cgroup2 none rw");
    static const char *const texts[] = {"", "100000", "100000 0", "lots 100000"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        put("cg/cpu.max", texts[i]);
        cr_expect_eq(quern_cpu_quota(root), 0, "cpu.max is '%s'", texts[i]);
    }
    put("cg/cpu.max", "200000 100000");
    cr_expect_eq(quern_cpu_quota(root), 2000);
}

Test(quota, spare_threads_are_the_fewest_that_any_pids_group_or_the_kernel_leaves)
{
    /* What the tester's own resource limits leave. */
    int64_t most = quern_spare_threads(root);
    put("proc/self/cgroup", "3:pids:/job\n0::/pods/web\n");
    put("proc/self/mountinfo", "30 20 0:26 / /v2 rw - cgroup2 cgroup2 rw\n"
                               "31 20 0:27 / /v1 rw - cgroup cgroup rw,pids\n");
    put("v2/pods/web/pids.max", "max\n");
    cr_expect_eq(quern_spare_threads(root), most);
    put("v2/pods/pids.max", "100\n");
    put("v2/pods/pids.current", "70\n");
    cr_expect_eq(quern_spare_threads(root), min64(most, 30));
    put("v1/job/pids.max", "25\n");
    put("v1/job/pids.current", "5\n");
    cr_expect_eq(quern_spare_threads(root), min64(most, 20));
    put("proc/sys/kernel/threads-max", "50\n");
    put("proc/loadavg", "0.10 0.20 0.30 2/40 12345\n");
    cr_expect_eq(quern_spare_threads(root), min64(most, 10));
    put("proc/sys/vm/overcommit_memory", "2\n");
    cr_expect_eq(quern_spare_threads(root), 0);
}
