#include "findings/readings.h"

void readings_add(Readings *readings, const char *name, const char *value)
{
    if (value)
        vec_push(readings, (Reading){name, value});
}

Readings one_reading(const char *name, const char *value)
{
    Readings readings = {0};
    readings_add(&readings, name, value);
    return readings;
}

void readings_flag(Readings *readings, const char *name, bool is_set)
{
    readings_add(readings, name, is_set ? "seen" : NULL);
}

void readings_extend(Readings *readings, Readings more)
{
    vec_each (one, more)
        vec_push(readings, *one);
}

const char *reading(Readings readings, const char *name)
{
    for (size_t i = readings.len; i--;)
        if (same(readings.at[i].name, name))
            return readings.at[i].value;
    return NULL;
}

Version reading_version(Readings readings, const char *name)
{
    return version_in(reading(readings, name));
}

Strings readings_of(Readings readings, const char *name)
{
    Strings values = {0};
    vec_each (one, readings)
        if (same(one->name, name))
            vec_push(&values, one->value);
    return values;
}

Version version_in(const char *text)
{
    Version version;
    const char *start = text ? text + strcspn(text, DIGITS) : "";
    Strings parts = split(slice(start, strspn(start, DIGITS ".")), ".");
    parts.len = parts.len < VERSION_PARTS ? parts.len : VERSION_PARTS;
    return version_parse(join(parts, "."), &version) ? version : (Version){0};
}
