#include "job/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"

static struct {
    pthread_mutex_t lock; /* held while names appear or move */
    const char *folder;
    int folder_fd; /* -1 if the folder does not exist; the staging folder then becomes it */
    char path[PATH_MAX];
    DIR *files; /* NULL if nothing is staged */
} staging = {PTHREAD_MUTEX_INITIALIZER, .folder_fd = -1};

static void remove_staged(void)
{
    if (!staging.files)
        return;
    rewinddir(staging.files);
    for (const struct dirent *entry = NULL; (entry = readdir(staging.files));)
        unlinkat(dirfd(staging.files), entry->d_name, 0);
    rmdir(staging.path);
}

/* A thread, unlike a handler, may take the lock, and acts even while a read is stuck. */
static void *await_signal(void *signals)
{
    int number = 0;
    sigwait(signals, &number);
    pthread_mutex_lock(&staging.lock);
    remove_staged();
    clear_progress();
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    (void)raise(number);
    return NULL;
}

bool discard_staging_on_signals(void)
{
    static sigset_t signals;
    const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        /* What nohup or a shell has set to be ignored stays so. */
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, fatal[i]);
    }
    /* These two become failed writes. */
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_t watcher = {0};
    int error = pthread_create(&watcher, NULL, await_signal, &signals);
    if (error)
        return FAILED("no thread can be started: %s", strerror(error));
    pthread_detach(watcher);
    return true;
}

/* Inside the folder, or beside it if it does not exist. mkdtemp would not heed the umask. */
static bool make_staging_folder(void)
{
    int length = (int)strlen(staging.folder);
    if (staging.folder_fd < 0) {
        while (length > 0 && staging.folder[length - 1] == '/')
            length--;
        while (length > 0 && staging.folder[length - 1] != '/')
            length--;
    }
    for (int attempt = 0;; attempt++) {
        if (snprintf(staging.path, sizeof staging.path, "%.*s%s.quern-%d-%d", length,
                     staging.folder, length ? "/" : "", (int)getpid(),
                     attempt) >= (int)sizeof staging.path) {
            errno = ENAMETOOLONG;
            return false;
        }
        if (mkdir(staging.path, 0777) == 0)
            break;
        if (errno != EEXIST)
            return false;
    }
    staging.files = opendir(staging.path);
    if (!staging.files)
        rmdir(staging.path);
    return staging.files;
}

bool staging_open(const char *folder)
{
    staging.folder = folder;
    staging.folder_fd = open(folder, O_PATH | O_DIRECTORY);
    if (staging.folder_fd < 0 && errno != ENOENT)
        return false;
    pthread_mutex_lock(&staging.lock);
    bool ok = make_staging_folder();
    pthread_mutex_unlock(&staging.lock);
    return ok;
}

FILE *staging_create(const char *name)
{
    pthread_mutex_lock(&staging.lock);
    int fd = openat(dirfd(staging.files), name, O_WRONLY | O_CREAT | O_EXCL, 0666);
    pthread_mutex_unlock(&staging.lock);
    return fd < 0 ? NULL : fdopen(fd, "wb");
}

bool staging_finish(FILE *file, const char *name)
{
    bool ok = fflush(file) == 0;
    struct stat earlier;
    /* What replaces a file takes its permissions, and must first be safe from a power cut. */
    if (ok && staging.folder_fd >= 0 && fstatat(staging.folder_fd, name, &earlier, 0) == 0) {
        fchmod(fileno(file), earlier.st_mode & 0777);
        ok = fsync(fileno(file)) == 0;
    }
    return fclose(file) == 0 && ok;
}

bool staging_commit(char *const *names, const bool *written, size_t count)
{
    bool ok = true;
    pthread_mutex_lock(&staging.lock);
    if (staging.folder_fd < 0 && rename(staging.path, staging.folder) == 0) {
        closedir(staging.files);
        staging.files = NULL;
    } else {
        if (staging.folder_fd < 0) /* another job may have made the folder meanwhile */
            staging.folder_fd = open(staging.folder, O_PATH | O_DIRECTORY);
        ok = staging.folder_fd >= 0;
        for (size_t i = 0; ok && i < count; i++)
            ok = !written[i] ||
                 renameat(dirfd(staging.files), names[i], staging.folder_fd, names[i]) == 0;
    }
    pthread_mutex_unlock(&staging.lock);
    return ok;
}

void staging_discard(void)
{
    pthread_mutex_lock(&staging.lock);
    remove_staged();
    if (staging.files)
        closedir(staging.files);
    staging.files = NULL;
    if (staging.folder_fd >= 0)
        close(staging.folder_fd);
    staging.folder_fd = -1;
    pthread_mutex_unlock(&staging.lock);
}
