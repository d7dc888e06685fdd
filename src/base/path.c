#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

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
