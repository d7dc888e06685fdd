#include "base/version.h"

#include <stdlib.h>

bool version_parse(const char *text, Version *version)
{
    Version parsed = {.text = text};
    for (;; text++) {
        size_t digits = strspn(text, DIGITS);
        if (!digits || digits > VERSION_DIGITS || parsed.length == VERSION_PARTS)
            return false;
        parsed.part[parsed.length++] = (int)strtol(text, NULL, 10);
        text += digits;
        if (*text != '.')
            break;
    }
    if (*text)
        return false;
    *version = parsed;
    return true;
}

static int compare_parts(Version a, Version b, int count)
{
    for (int i = 0; i < count; i++)
        if (a.part[i] != b.part[i])
            return a.part[i] < b.part[i] ? -1 : 1;
    return 0;
}

int version_compare(Version a, Version b)
{
    return compare_parts(a, b, VERSION_PARTS);
}

bool version_in_series(Version version, Version series)
{
    return compare_parts(version, series, series.length) == 0;
}

Version version_cut(Version version, int length)
{
    Version cut = {.length = length};
    Buffer text = {0};
    for (int i = 0; i < length; i++) {
        cut.part[i] = version.part[i];
        buffer_printf(&text, i ? ".%d" : "%d", cut.part[i]);
    }
    cut.text = buffer_text(&text);
    return cut;
}

bool versions_have(Versions list, Version version)
{
    vec_each (item, list)
        if (version_equal(*item, version))
            return true;
    return false;
}

Strings versions_text(Versions list)
{
    Strings texts = {0};
    vec_each (version, list)
        vec_push(&texts, version->text);
    return texts;
}

static int oldest_first(const void *a, const void *b)
{
    return version_compare(*(const Version *)a, *(const Version *)b);
}

Versions versions_as_set(Versions list)
{
    Versions set = {0};
    vec_each (version, list)
        if (!versions_have(set, *version))
            vec_push(&set, *version);
    vec_sort(&set, oldest_first);
    return set;
}
