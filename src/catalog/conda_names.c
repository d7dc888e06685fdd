#include "catalog/conda_names.h"

#include <fnmatch.h>

#include "catalog/table.h"

static bool read_supplied(const Node *node, void *into, Error *err)
{
    static const Field fields[] = {FIELD(Supplied, by, read_text),
                                   FIELD(Supplied, names, read_strings),
                                   OPTIONAL_FIELD(Supplied, but, read_strings),
                                   {0}};
    if (!node_expect(node, NODE_LIST, err))
        return false;
    vec_each (item, node->entries) {
        Supplied supplied = {0};
        if (!read_fields(item->value, fields, &supplied, err))
            return false;
        vec_push(&((CondaNames *)into)->supplied, supplied);
    }
    return true;
}

bool conda_names_load(const Catalog *catalog, CondaNames *names, Error *err)
{
    static const Field fields[] = {
        FIELD(CondaNames, cuda, read_strings),
        FIELD(CondaNames, ties, read_strings),
        FIELD(CondaNames, on_index, read_node),
        FIELD(CondaNames, torch_library, read_text),
        FIELD(CondaNames, left_to_torch, read_strings),
        {"supplied", read_supplied, 0, true},
        {0},
    };
    const Node *table = table_load("conda", catalog->overlay, err);
    *names = (CondaNames){0};
    return table && read_fields(table, fields, names, err);
}

const char *name_on_index(const CondaNames *names, const char *package)
{
    const Node *name = node_get(names->on_index, package);
    return name ? name->text : NULL;
}

const Supplied *how_supplied(const CondaNames *names, const char *package)
{
    vec_each (supplied, names->supplied)
        vec_each (pattern, supplied->names)
            if (fnmatch(*pattern, package, 0) == 0 && !strings_have(supplied->but, package))
                return supplied;
    return NULL;
}
