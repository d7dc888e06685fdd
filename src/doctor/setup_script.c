#include "doctor/setup_script.h"

#define IDENTIFIER ALNUM "_"

static const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

static const char *past_blanks_and_comments(const char *at)
{
    while (*(at += strspn(at, BLANKS)) == '#')
        at = strchrnul(at, '\n');
    return at;
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static const char *take_string(const char **at)
{
    const char *text = before(*at + 1, **at == '"' ? "\"\n" : "'\n");
    *at += 1 + strlen(text);
    *at += is_quote(**at);
    return text;
}

static const char *take_identifier(const char **at)
{
    const char *name = slice(*at, strspn(*at, IDENTIFIER));
    *at += strlen(name);
    return name;
}

/* Moves past one expression, and gives the strings in it. */
static Strings take_expression(const char **at)
{
    Strings strings = {0};
    for (int depth = 0; **at && (depth || !strchr(",\n)]}", **at));) {
        if (is_quote(**at)) {
            vec_push(&strings, take_string(at));
        } else if (**at == '#') {
            *at = strchrnul(*at, '\n');
        } else {
            depth += (strchr("([{", **at) != NULL) - (strchr(")]}", **at) != NULL);
            ++*at;
        }
    }
    return strings;
}

/* Moves past the sign, if that comes next. */
static bool take_sign(const char **at, const char *sign)
{
    const char *next = past_spaces(*at);
    bool is_there = starts_with(next, sign) && !starts_with(next, "==");
    *at = is_there ? past_spaces(next + strlen(sign)) : *at;
    return is_there;
}

/* The inside of {"name": VALUE, ...} or of dict(name=VALUE, ...). */
static void take_entries(const char **at, Node *extras)
{
    do {
        *at = past_blanks_and_comments(*at);
        const char *name = is_quote(**at) ? take_string(at) : take_identifier(at);
        if (!take_sign(at, ":") && !take_sign(at, "="))
            return;
        *at = past_blanks_and_comments(*at);
        node_add(extras, node_of_text(name), node_of_strings(take_expression(at)));
    } while (take_sign(at, ","));
}

/* Moves past the next identifier of the code, and gives it. NULL at the end. */
static const char *next_identifier(const char **at)
{
    while (*(*at += strcspn(*at, IDENTIFIER "#")) == '#')
        *at = strchrnul(*at, '\n');
    return **at ? take_identifier(at) : NULL;
}

const Node *script_extras(const char *script)
{
    Node *extras = node_new(NODE_MAP);
    for (const char *at = script, *variable; (variable = next_identifier(&at));) {
        if (!strstr(lowercase(variable), "extra") || strstr(variable, "_args"))
            continue;
        if (take_sign(&at, "[") && is_quote(*at)) {
            const char *name = take_string(&at);
            if (take_sign(&at, "]") && take_sign(&at, "="))
                node_add(extras, node_of_text(name), node_of_strings(take_expression(&at)));
        } else if (take_sign(&at, "=") && (take_sign(&at, "{") || take_sign(&at, "dict("))) {
            take_entries(&at, extras);
        }
    }
    return extras;
}

const Node *cfg_extras(const char *cfg)
{
    Node *extras = node_new(NODE_MAP), *list = NULL;
    Strings lines = split(strstr(cfg, "[options.extras_require]") ?: "", "\n");
    for (size_t i = 1; i < lines.len && *lines.at[i] != '['; i++) {
        const char *line = before(lines.at[i], "#");
        if (*line && strchr(ALNUM, *line)) {
            node_add(extras, node_of_text(trimmed(before(line, "="))), list = node_new(NODE_LIST));
            line = value_after_name(line);
        }
        if (list && *trimmed(line))
            node_add(list, NULL, node_of_text(trimmed(line)));
    }
    return extras;
}

Strings script_requires(const char *script)
{
    Strings strings = {0};
    for (const char *at = script, *variable; (variable = next_identifier(&at));)
        if (same(lowercase(variable), "install_requires") && take_sign(&at, "="))
            strings_extend(&strings, take_expression(&at));
    return strings;
}

/* An import that is indented is most often in a `try`, or behind a switch. */
bool script_imports_torch(const char *script)
{
    Strings lines = split(script, "\n");
    vec_each (line, lines) {
        Strings words = split(before(*line, "#"), " ,");
        size_t modules = starts_with(*line, "import ") ? words.len : starts_with(*line, "from ") ? 2 : 0;
        for (size_t i = 1; i < modules && i < words.len; i++)
            if (same(before(words.at[i], "."), "torch"))
                return true;
    }
    return false;
}
