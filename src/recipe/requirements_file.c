/* From requirements files to the recipe's keys. */
#include "recipe/packages.h"

typedef struct {
    Recipe *recipe;
    Key key; /* that its plain lines go to */
    int depth;
} Reading;

static bool read_file(Reading reading, const Node *named_at, const char *name, Error *err);

static void append(Recipe *recipe, Key key, const Node *line, const char *text)
{
    Node *item = node_of_text(text);
    item->file = line->file;
    item->line = line->line;
    item->column = 1;
    vec_push(&((Node *)recipe->given[key])->entries, (Entry){.value = item});
}

static bool read_option(Reading reading, const Node *line, Error *err)
{
    const char *text = line->text, *value;
    if ((value = option_value(text, "--requirement", "-r")))
        return read_file(reading, line, value, err);
    if ((value = option_value(text, "--constraint", "-c")))
        return read_file((Reading){reading.recipe, KEY_CONSTRAINTS, reading.depth}, line, value, err);
    if ((value = option_value(text, "--editable", "-e")))
        append(reading.recipe, reading.key, line, value);
    else if ((value = option_value(text, "--extra-index-url", NULL) ?: option_value(text, "--index-url", "-i")))
        append(reading.recipe, KEY_INDEXES, line, value);
    else if ((value = option_value(text, "--find-links", "-f")))
        append(reading.recipe, KEY_FIND_LINKS, line, value);
    else if (!same(text, "--require-hashes") && !same(text, "--prefer-binary")) /* both are always so */
        return fail_at(line, err, "the option %s has no place in a lock; take it out, or move it to pip's own settings",
                       before(text, " ="));
    return true;
}

static bool read_file(Reading reading, const Node *named_at, const char *name, Error *err)
{
    const Node *lines = requirements_include(&reading.recipe->included, named_at, name, reading.depth++, err);
    if (!lines)
        return false;
    vec_each (line, lines->entries) {
        if (*line->value->text != '-')
            append(reading.recipe, reading.key, line->value, line->value->text);
        else if (!read_option(reading, line->value, err))
            return false;
    }
    return true;
}

static Node *list_at(const Node *place)
{
    Node *list = node_new(NODE_LIST);
    list->file = place->file;
    list->line = place->line;
    list->column = place->column;
    return list;
}

bool expand_requirements(Recipe *recipe, Error *err)
{
    static const Key option_keys[] = {KEY_CONSTRAINTS, KEY_INDEXES, KEY_FIND_LINKS};
    if (!recipe->given[KEY_REQUIREMENTS])
        return true;
    const Node *names = node_as_list(recipe->given[KEY_REQUIREMENTS]);
    recipe->given[KEY_REQUIREMENTS] = list_at(names);
    for (size_t i = 0; i < COUNT(option_keys); i++) {
        const Node *own = recipe->given[option_keys[i]];
        Node *copy = list_at(own ?: names);
        if (own && !node_expect(own = node_as_list(own), NODE_LIST, err))
            return false;
        for (size_t item = 0; own && item < own->entries.len; item++)
            vec_push(&copy->entries, own->entries.at[item]);
        recipe->given[option_keys[i]] = copy;
    }
    if (!node_expect(names, NODE_LIST, err))
        return false;
    vec_each (name, names->entries)
        if (!node_expect(name->value, NODE_TEXT, err) ||
            !read_file((Reading){recipe, KEY_REQUIREMENTS, 0}, name->value, name->value->text, err))
            return false;
    return true;
}
