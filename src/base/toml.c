#include "base/toml.h"

#include "base/caps.h"

typedef struct {
    const char *at, *line_start, *file;
    int line;
    Error *err;
} Scanner;

static Node *node_here(const Scanner *scanner, NodeKind kind)
{
    Node *node = node_new(kind);
    node->file = scanner->file;
    node->line = scanner->line;
    node->column = (int)(scanner->at - scanner->line_start) + 1;
    return node;
}

static bool expected(const Scanner *scanner, const char *what)
{
    return fail_at(node_here(scanner, NODE_NULL), scanner->err, "not valid TOML: expected %s", what);
}

static void skip_blanks(Scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\r");
        if (*scanner->at == '#')
            scanner->at += strcspn(scanner->at, "\n");
        if (*scanner->at != '\n')
            return;
        scanner->line++;
        scanner->line_start = ++scanner->at;
    }
}

static bool take(Scanner *scanner, const char *token)
{
    skip_blanks(scanner);
    if (!starts_with(scanner->at, token))
        return false;
    scanner->at += strlen(token);
    return true;
}

/* An escape other than \" and \\ is kept as written: no name, version or hash has one. */
static bool read_quoted(Scanner *scanner, Node *node)
{
    char quote = *scanner->at++;
    Buffer text = {0};
    for (; *scanner->at != quote; scanner->at++) {
        if (!*scanner->at || *scanner->at == '\n')
            return expected(scanner, "a closing quote");
        if (quote == '"' && (starts_with(scanner->at, "\\\"") || starts_with(scanner->at, "\\\\")))
            scanner->at++;
        buffer_append(&text, scanner->at, 1);
    }
    scanner->at++;
    node->text = buffer_text(&text);
    return true;
}

static bool read_word(Scanner *scanner, const char *bare_characters, Node **word)
{
    skip_blanks(scanner);
    *word = node_here(scanner, NODE_TEXT);
    if (*scanner->at == '"' || *scanner->at == '\'')
        return read_quoted(scanner, *word);
    size_t length = strspn(scanner->at, bare_characters);
    (*word)->text = slice(scanner->at, length);
    scanner->at += length;
    return length || expected(scanner, "a key or a value");
}

static bool read_value(Scanner *scanner, int depth, Node **value);

static bool read_entry(Scanner *scanner, int depth, Node *container)
{
    Node *key = NULL, *value;
    if (container->kind == NODE_MAP &&
        !(read_word(scanner, ALNUM "_-", &key) && (take(scanner, "=") || expected(scanner, "'='"))))
        return false;
    if (!read_value(scanner, depth + 1, &value))
        return false;
    node_add(container, key, value);
    return true;
}

static bool read_value(Scanner *scanner, int depth, Node **value)
{
    if (depth > MAX_NESTING)
        return expected(scanner, "less nesting");
    bool is_list = take(scanner, "[");
    if (!is_list && !take(scanner, "{"))
        return read_word(scanner, ALNUM "_-+:.", value);
    *value = node_here(scanner, is_list ? NODE_LIST : NODE_MAP);
    const char *closer = is_list ? "]" : "}";
    while (!take(scanner, closer)) {
        if (!read_entry(scanner, depth, *value))
            return false;
        if (!take(scanner, ","))
            return take(scanner, closer) || expected(scanner, format("',' or '%s'", closer));
    }
    return true;
}

/* Follows `a.b]` or `a.b]]` down from the root, making what is missing. */
static bool read_header(Scanner *scanner, bool appends, Node **table)
{
    for (bool last = false; !last;) {
        Node *key;
        if (!read_word(scanner, ALNUM "_-", &key))
            return false;
        last = !take(scanner, ".");
        Node *child = node_get(*table, key->text);
        if (!child)
            node_add(*table, key, child = node_here(scanner, last && appends ? NODE_LIST : NODE_MAP));
        if (last && appends && child->kind == NODE_LIST)
            node_add(child, NULL, node_here(scanner, NODE_MAP));
        *table =
            child->kind == NODE_LIST && child->entries.len ? child->entries.at[child->entries.len - 1].value : child;
        if (!node_expect(*table, NODE_MAP, scanner->err))
            return false;
    }
    return take(scanner, appends ? "]]" : "]") || expected(scanner, "']'");
}

Node *toml_parse(const char *text, const char *file, Error *err)
{
    Scanner scanner = {.at = text, .line_start = text, .file = file, .line = 1, .err = err};
    Node *root = node_here(&scanner, NODE_MAP), *table = root;
    for (skip_blanks(&scanner); *scanner.at; skip_blanks(&scanner)) {
        bool appends = take(&scanner, "[["), is_header = appends || take(&scanner, "[");
        if (is_header)
            table = root;
        if (!(is_header ? read_header(&scanner, appends, &table) : read_entry(&scanner, 0, table)))
            return NULL;
    }
    return root;
}

Node *toml_parse_value(const char *text, const char *file, Error *err)
{
    Scanner scanner = {.at = text, .line_start = text, .file = file, .line = 1, .err = err};
    Node *value;
    return read_value(&scanner, 0, &value) ? value : NULL;
}
