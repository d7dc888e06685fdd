#include "base/os_release.h"

#include "base/file.h"
#include "base/settings.h"

const char *os_release_value(const char *key)
{
    const char *path = setting("DSRECIPE_OS_RELEASE") ?: "/etc/os-release";
    const char *text = file_read(path, NULL, &(Error){0}), *prefix = format("%s=", key);
    Strings lines = split(text ? text : "", "\r\n");
    vec_each (line, lines)
        if (starts_with(*line, prefix))
            return join(split(*line + strlen(prefix), "\"'"), "");
    return NULL;
}
