/* From requirements files to the recipe's keys. */
#include "recipe/conda.h"
#include "recipe/requirements.h"

#include "base/path.h"

typedef struct {
    Recipe *recipe;
    Key key; /* that its plain lines go to */
    int depth;
} Reading;

static bool read_file(Reading reading, const Node *named_at, const char *name, Error *err);

static Node *text_at(const Node *place, const char *text)
{
    Node *item = node_of_text(text);
    item->file = place->file;
    item->line = place->line;
    item->column = 1;
    return item;
}

void give_item(Recipe *recipe, Key key, const Node *place, const char *text)
{
    vec_push(&((Node *)recipe->given[key])->entries, (Entry){.value = text_at(place, text)});
}

bool give_range(Recipe *recipe, Key key, const Node *place, const char *specifiers, Error *err)
{
    Range range;
    if (!range_parse(specifiers, &range))
        return fail_at(place, err, "'%s' is not a range of versions", specifiers);
    vec_each (bound, range)
        bound->version = version_cut(bound->version, 2);
    recipe->given[key] = recipe->given[key] ?: text_at(place, range_text(range));
    return true;
}

static bool read_option(Reading reading, const Node *line, Error *err)
{
    const char *text = line->text, *value;
    if ((value = option_value(text, "--requirement", "-r")))
        return read_file(reading, line, value, err);
    if ((value = option_value(text, "--constraint", "-c")))
        return read_file((Reading){reading.recipe, KEY_CONSTRAINTS, reading.depth}, line, value, err);
    if ((value = option_value(text, "--editable", "-e")))
        give_item(reading.recipe, reading.key, line, value);
    else if ((value = option_value(text, "--extra-index-url", NULL) ?: option_value(text, "--index-url", "-i")))
        give_item(reading.recipe, KEY_INDEXES, line, value);
    else if ((value = option_value(text, "--find-links", "-f")))
        give_item(reading.recipe, KEY_FIND_LINKS, line, value);
    else if (!same(text, "--require-hashes") && !same(text, "--prefer-binary")) /* both are always so */
        return fail_at(line, err, "the option %s has no place in a lock; take it out, or move it to pip's own settings",
                       before(text, " ="));
    return true;
}

static bool read_lines(Reading reading, const Node *lines, Error *err)
{
    vec_each (line, lines->entries) {
        if (*line->value->text != '-')
            give_item(reading.recipe, reading.key, line->value, line->value->text);
        else if (!read_option(reading, line->value, err))
            return false;
    }
    return true;
}

bool read_requirement_lines(Recipe *recipe, const Node *lines, Error *err)
{
    return read_lines((Reading){recipe, KEY_REQUIREMENTS, 0}, lines, err);
}

static bool read_file(Reading reading, const Node *named_at, const char *name, Error *err)
{
    if (ends_with(name, ".yml") || ends_with(name, ".yaml"))
        return read_conda_environment(reading.recipe, named_at, path_beside(named_at->file, name), err);
    const Node *lines = requirements_include(&reading.recipe->included, named_at, name, reading.depth++, err);
    return lines && read_lines(reading, lines, err);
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
    static const Key option_keys[] = {KEY_CONSTRAINTS, KEY_INDEXES, KEY_FIND_LINKS, KEY_CONDA_PACKAGES};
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
