#include "pyspec/requirement.h"

static Requirement by_address(const char *text)
{
    const char *after_name = trimmed(text + strspn(text, ALNUM "._-[], ")), *egg = strstr(text, "egg=");
    bool is_named = *after_name == '@';
    Requirement requirement = {
        .text = text, .name = "", .url = before(is_named ? trimmed(after_name + 1) : text, " ;")};
    WheelName wheel;
    if (is_named || egg)
        requirement.name = package_name_normal(before(is_named ? text : egg + strlen("egg="), " @[&"));
    else if (wheel_name_parse(requirement.url, &wheel))
        requirement.name = wheel.name;
    return requirement;
}

/* To pip, ==2.9 is 2.9.0 alone. To range_parse it is the whole series. */
static const char *with_exact_pins(const char *bounds)
{
    Strings list = split(replaced(bounds, "===", "=="), ",");
    vec_each (bound, list) {
        bool is_exact = (starts_with(*bound, "==") || starts_with(*bound, "!=")) && !strchr(*bound, '*');
        for (size_t parts = split(*bound, ".").len; is_exact && parts < 3; parts++)
            *bound = format("%s.0", *bound);
    }
    return join(list, ",");
}

Requirement requirement_parse(const char *text)
{
    if (strstr(text, "://"))
        return by_address(text);
    size_t length = strspn(text, ALNUM "._-");
    Requirement requirement = {.text = text, .name = package_name_normal(slice(text, length))};
    /* With a marker it may not apply to the target at all. */
    if (strchr(text, ';'))
        return requirement;
    const char *rest = join(split(strchr(text, ']') ? strchr(text, ']') + 1 : text + length, " ()"), "");
    if (strchr(rest, '+'))
        requirement.build = strchr(rest, '+') + 1;
    if (!range_parse(with_exact_pins(before(rest, "+")), &requirement.range))
        requirement.range = (Range){0};
    return requirement;
}
