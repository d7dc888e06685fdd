#include "pyspec/names.h"

#include "base/path.h"
#include "base/url.h"

const char *package_name_normal(const char *name)
{
    return join(split(lowercase(name), "._-"), "-");
}

const char *wheel_stem(const char *package)
{
    return replaced(package_name_normal(package), "-", "_");
}

const char *url_file_name(const char *url)
{
    Url parsed;
    const char *path = url_parse(url, &parsed) ? parsed.path : url;
    return replaced(replaced(path_name(path), "%2B", "+"), "%2b", "+");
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
