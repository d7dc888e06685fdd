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

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_pretty(const json_t *value)
{
    return json_dumps(value, JSON_INDENT(2));
}
