#include "base/json.h"

#include "base/arena.h"

static void keep(void *block)
{
    (void)block;
}

__attribute__((constructor)) static void allocate_from_arena(void)
{
    json_set_alloc_funcs(arena_alloc, keep);
}

json_t *json_strings(Strings list)
{
    json_t *array = json_array();
    vec_each (text, list)
        json_array_append_new(array, json_string(*text));
    return array;
}

Strings json_texts(const json_t *array)
{
    Strings texts = {0};
    size_t index;
    const json_t *item;
    json_array_foreach (array, index, item)
        if (json_is_string(item))
            vec_push(&texts, json_string_value(item));
    return texts;
}

const char *printable(const char *text)
{
    bool is_utf8 = json_string(text);
    char *clean = format("%s", text);
    for (unsigned char *c = (unsigned char *)clean; *c; c++)
        if ((*c < ' ' && *c != '\n' && *c != '\t') || (*c > '~' && !is_utf8))
            *c = '?';
    return clean;
}

json_t *json_printable(const char *text)
{
    return json_string(printable(text));
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_pretty(const json_t *value)
{
    return json_dumps(value, JSON_INDENT(2));
}
