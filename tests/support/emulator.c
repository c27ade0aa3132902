/* Criterion runs each test by executing its own binary again, which would leave qemu-user: the
 * test would then fail on a foreign CPU, or prove nothing on the host's. While QUERN_QEMU names an
 * emulator, this execve() starts that on the program instead. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int execve(const char *path, char *const argv[], char *const envp[])
{
    char *qemu = getenv("QUERN_QEMU");
    if (!qemu)
        return (int)syscall(SYS_execve, path, argv, envp);
    char *arguments[MAX_ARGUMENTS] = {qemu, (char *)path};
    for (int i = 1; argv[i]; i++) {
        if (i + 2 >= MAX_ARGUMENTS) {
            errno = E2BIG;
            return -1;
        }
        arguments[i + 1] = argv[i];
    }
    return (int)syscall(SYS_execve, qemu, arguments, envp);
}
