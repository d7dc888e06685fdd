#include "catalog/requirement.h"

const char *package_name_normal(const char *name)
{
    return join(split(lowercase(name), "._-"), "-");
}

Requirement requirement_parse(const char *text)
{
    size_t length = strspn(text, ALNUM "._-");
    Requirement requirement = {.text = text, .name = package_name_normal(slice(text, length))};
    const char *rest = strchr(text, ']') ? strchr(text, ']') + 1 : text + length;
    /* With a marker it may not apply to the target at all. */
    if (strchr(text, ';') || !range_parse(join(split(rest, " ()"), ""), &requirement.range))
        requirement.range = (Range){0};
    return requirement;
}
