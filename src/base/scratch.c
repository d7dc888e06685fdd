#include "base/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/guard.h"
#include "base/path.h"
#include "base/settings.h"

static char *scratch_pattern(void)
{
    return format("%s/dsrecipe-XXXXXX", path_absolute(setting("TMPDIR") ?: "/tmp"));
}

const char *scratch_make(Error *err)
{
    char *pattern = scratch_pattern();
    guard_start();
    if (!mkdtemp(pattern))
        return or_null(fail_errno(err, "can't make a temporary folder in %s", path_folder(pattern)));
    guard_path(pattern);
    return pattern;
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

void scratch_remove(const char **folder)
{
    if (!*folder)
        return;
    remove_all(*folder);
    guard_forget_path(*folder);
}
