#include "base/os_release.h"

#include "base/file.h"

const char *os_release_value(const char *key)
{
    const char *text = file_read("/etc/os-release", NULL, &(Error){0}), *prefix = format("%s=", key);
    Strings lines = split(text ? text : "", "\r\n");
    vec_each (line, lines)
        if (starts_with(*line, prefix))
            return join(split(*line + strlen(prefix), "\"'"), "");
    return NULL;
}
