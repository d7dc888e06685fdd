#include "catalog/names.h"

#include <ctype.h>
#include <strings.h>

#include "catalog/catalog.h"

const char *skip_punctuation(const char *text)
{
    while (*text && strchr(" -_./:", *text))
        text++;
    return text;
}

bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

bool answers_to(const char *id, Strings aliases, const char *name)
{
    vec_each (alias, aliases)
        if (same_name(*alias, name))
            return true;
    return same_name(id, name);
}

bool parse_dotless(const char *digits, Version *version)
{
    int major = (int)strlen(digits) - 1;
    return major > 0 && made_of(digits, DIGITS) &&
           version_parse(format("%.*s.%s", major, digits, digits + major), version);
}

bool build_name_parse(const char *name, Version *cuda)
{
    return strncasecmp(name, "cu", 2) == 0 && parse_dotless(name + 2, cuda);
}
