/* pip's requirements files. */
#include "base/caps.h"
#include "base/file.h"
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

/* --name=VALUE, --name VALUE, -xVALUE or -x VALUE. Else NULL. */
static const char *value_of(const char *line, const char *name, const char *letter)
{
    if (starts_with(line, name) && line[strlen(name)] && strchr(" \t=", line[strlen(name)]))
        return trimmed(line + strlen(name) + 1);
    return letter && starts_with(line, letter) ? trimmed(line + strlen(letter)) : NULL;
}

static bool read_option(Reading reading, const Node *line, Error *err)
{
    const char *text = line->text, *value;
    if ((value = value_of(text, "--requirement", "-r")))
        return read_file(reading, line, value, err);
    if ((value = value_of(text, "--constraint", "-c")))
        return read_file((Reading){reading.recipe, KEY_CONSTRAINTS, reading.depth}, line, value, err);
    if ((value = value_of(text, "--editable", "-e")))
        append(reading.recipe, reading.key, line, value);
    else if ((value = value_of(text, "--extra-index-url", NULL) ?: value_of(text, "--index-url", "-i")))
        append(reading.recipe, KEY_INDEXES, line, value);
    else if ((value = value_of(text, "--find-links", "-f")))
        append(reading.recipe, KEY_FIND_LINKS, line, value);
    else if (!same(text, "--require-hashes") && !same(text, "--prefer-binary")) /* both are always so */
        return fail_at(line, err, "the option %s has no place in a lock; take it out, or move it to pip's own settings",
                       before(text, " ="));
    return true;
}

static bool read_line(Reading reading, const Node *line, Error *err)
{
    if (starts_with(line->text, "<<<<<<<"))
        return fail_at(line, err, "this file has a merge conflict");
    if (*line->text == '-')
        return read_option(reading, line, err);
    /* The lock gets hashes of its own. */
    const char *hashes = strstr(line->text, " --hash");
    append(reading.recipe, reading.key, line,
           hashes ? trimmed(slice(line->text, (size_t)(hashes - line->text))) : line->text);
    return true;
}

static const char *without_comment(const char *line)
{
    const char *comment = strstr(line, " #");
    return *line == '#' ? "" : trimmed(comment ? slice(line, (size_t)(comment - line)) : line);
}

static bool read_lines(Reading reading, const char *path, const char *text, Error *err)
{
    Node line = {.kind = NODE_TEXT, .file = path, .column = 1};
    Buffer joined = {0};
    for (int number = 1; *text || joined.len; number++) {
        const char *whole = before(text, "\n"), *part = without_comment(replaced(whole, "\t", " "));
        text += strlen(whole) + (text[strlen(whole)] == '\n');
        if (!joined.len)
            line.line = number;
        buffer_append(&joined, part, strlen(part) - ends_with(part, "\\"));
        if (ends_with(part, "\\"))
            continue;
        line.text = trimmed(buffer_text(&joined));
        joined.len = 0;
        if (*line.text && !read_line(reading, &line, err))
            return false;
    }
    return true;
}

static bool read_file(Reading reading, const Node *named_at, const char *name, Error *err)
{
    Recipe *recipe = reading.recipe;
    const char *path = path_beside(named_at->file, name);
    if (++reading.depth > MAX_NESTING || recipe->files.len == MAX_INCLUDED_FILES)
        return fail_at(named_at, err, "%s includes itself, or too many files", path);
    vec_push(&recipe->files, path);
    size_t size;
    const char *bytes = file_read(path, &size, err);
    if (!bytes)
        return fail_at(named_at, err, "%s", err->message);
    return read_lines(reading, path, ascii_of_file(bytes, size), err);
}

static Node *list_at(const Node *place)
{
    Node *list = node_new(NODE_LIST);
    list->file = place->file;
    list->line = place->line;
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
