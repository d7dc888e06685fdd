#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/caps.h"

void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool read_whole(const char *path, Buffer *content, Error *err)
{
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "can't read %s", path);
    char chunk[1 << 16];
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk));) {
        if (got < 0)
            return fail_errno(err, "can't read %s", path);
        buffer_append(content, chunk, (size_t)got);
        if (content->len > MAX_FILE_BYTES)
            return fail(err, "%s is over the limit of %d MiB", path, MAX_FILE_BYTES >> 20);
    }
    return true;
}

char *file_read(const char *path, size_t *size, Error *err)
{
    Buffer content = {0};
    if (!read_whole(path, &content, err))
        return NULL;
    if (size)
        *size = content.len;
    return buffer_text(&content);
}

bool file_holds(const char *path, const char *text)
{
    size_t size;
    const char *content = file_read(path, &size, &(Error){0});
    return content && size == strlen(text) && same(content, text);
}

bool write_all(int fd, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static mode_t after_umask(mode_t mode)
{
    mode_t mask = umask(0);
    umask(mask);
    return mode & ~mask;
}

typedef bool Filler(int fd, const void *content);

static bool replace(const char *path, mode_t mode, Filler *fill, const void *content, Error *err)
{
    if (!folder_make(path_folder(path), err))
        return false;
    char *sibling = format("%s/.%s.XXXXXX", path_folder(path), path_name(path));
    SCOPED_FD fd = mkostemp(sibling, O_CLOEXEC);
    if (fd >= 0 && fill(fd, content) && fchmod(fd, after_umask(mode)) == 0 && fdatasync(fd) == 0 &&
        rename(sibling, path) == 0)
        return true;
    error_from_errno(err, "can't write %s", path);
    unlink(sibling);
    return false;
}

static bool fill_with_text(int fd, const void *text)
{
    return write_all(fd, text, strlen(text));
}

static bool fill_from_descriptor(int fd, const void *source)
{
    char chunk[1 << 16];
    ssize_t got;
    while ((got = read(*(const int *)source, chunk, sizeof chunk)) > 0)
        if (!write_all(fd, chunk, (size_t)got))
            return false;
    return got == 0;
}

bool file_write(const char *path, const char *text, mode_t mode, Error *err)
{
    return file_holds(path, text) || replace(path, mode, fill_with_text, text, err);
}

bool file_copy(const char *from, const char *to, Error *err)
{
    SCOPED_FD source = open(from, O_RDONLY | O_CLOEXEC);
    return source < 0 ? fail_errno(err, "can't read %s", from) : replace(to, 0666, fill_from_descriptor, &source, err);
}

bool file_link(const char *from, const char *to, Error *err)
{
    return folder_make(path_folder(to), err) && (link(from, to) == 0 || file_copy(from, to, err));
}

bool file_write_bytes(const char *path, const char *bytes, size_t size, Error *err)
{
    SCOPED_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return (fd >= 0 && write_all(fd, bytes, size)) || fail_errno(err, "can't write %s", path);
}

bool file_create(const char *path, const char *text, Error *err)
{
    if (!folder_make(path_folder(path), err))
        return false;
    SCOPED_FD claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0)
        return errno == EEXIST ? fail(err, "%s exists already, and is left as it is", path)
                               : fail_errno(err, "can't write %s", path);
    if (file_write(path, text, 0666, err))
        return true;
    unlink(path);
    return false;
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path, Error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *part = slice(path, (size_t)(end - path));
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return fail_errno(err, "can't make the folder %s", part);
    }
    return true;
}

Strings folder_list(const char *path)
{
    Strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
            vec_push(&names, format("%s", entry->d_name));
    closedir(folder);
    return strings_as_set(names);
}

Strings folder_files(const char *path)
{
    Strings files = {0}, names = folder_list(path);
    vec_each (name, names) {
        const char *child = path_join(path, *name);
        Strings below = folder_exists(child) ? folder_files(child) : STRINGS("");
        vec_each (file, below)
            vec_push(&files, **file ? format("%s/%s", *name, *file) : *name);
    }
    return files;
}

const char *path_join(const char *folder, const char *name)
{
    return same(folder, ".") ? name : format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

const char *path_beside(const char *file, const char *path)
{
    return *path == '/' || !file ? path : path_join(path_folder(file), path);
}

const char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : slice(path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_real(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? slice(real, strlen(real)) : path;
}

const char *path_absolute(const char *path)
{
    char here[PATH_MAX];
    return *path == '/' || !getcwd(here, sizeof here) ? path : path_join(here, path);
}

static char *scratch_pattern(void)
{
    const char *parent = getenv("TMPDIR");
    return format("%s/dsrecipe-XXXXXX", parent && *parent ? path_absolute(parent) : "/tmp");
}

const char *scratch_make(Error *err)
{
    char *pattern = scratch_pattern();
    const char *folder = mkdtemp(pattern);
    if (!folder)
        error_from_errno(err, "can't make a temporary folder in %s", path_folder(pattern));
    return folder;
}

int scratch_file(Error *err)
{
    char *path = scratch_pattern();
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        error_from_errno(err, "can't make a temporary file in %s", path_folder(path));
    else
        unlink(path);
    return fd;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void scratch_remove(const char **folder)
{
    /* A client's daemon, such as gpg-agent, may be tidying up in there at the same moment. */
    for (int tries = 0; *folder && tries < 3 && file_exists(*folder); tries++)
        nftw(*folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
