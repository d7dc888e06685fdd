#include "catalog/requirement.h"

#include "base/path.h"

const char *package_name_normal(const char *name)
{
    return join(split(lowercase(name), "._-"), "-");
}

const char *url_file_name(const char *url)
{
    return replaced(replaced(path_name(before(url, "?#")), "%2B", "+"), "%2b", "+");
}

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

/* The number after a word of the build, as in cu12torch2.8cxx11abiTRUE or pt28cu128. Empty if there is none. */
static const char *number_after(const char *build, const char *word)
{
    const char *at = strstr(build, word), *start = at ? at + strlen(word) : "";
    return slice(start, strspn(start, DIGITS "."));
}

static void read_build(const char *build, WheelName *wheel)
{
    const char *torch = *number_after(build, "torch") ? number_after(build, "torch") : number_after(build, "pt");
    Strings parts = split(strchr(torch, '.') || !*torch ? torch : format("%c.%s", *torch, torch + 1), ".");
    if (parts.len >= 2)
        version_parse(format("%s.%s", parts.at[0], parts.at[1]), &wheel->torch);
    version_parse(format("%.2s", number_after(build, "cu")), &wheel->cuda);
    if (strstr(build, "cxx11abi"))
        wheel->abi = strstr(build, "cxx11abitrue") ? ABI_CXX11 : ABI_OLD;
}

bool wheel_name_parse(const char *url, WheelName *wheel)
{
    const char *file = url_file_name(url);
    if (!ends_with(file, ".whl"))
        return false;
    Strings parts = split(slice(file, strlen(file) - strlen(".whl")), "-");
    if (parts.len < 5)
        return false;
    const char **tags = parts.at + parts.len - 3, *build = strchr(parts.at[1], '+');
    *wheel = (WheelName){
        url, package_name_normal(parts.at[0]), before(parts.at[1], "+"), tags[0], tags[1], .platform = tags[2]};
    if (build)
        read_build(lowercase(build), wheel);
    return true;
}
