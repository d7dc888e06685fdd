#include "base/credentials.h"

#include "base/secret.h"
#include "base/text.h"

#define ENDS_WORD BLANKS "\"'`;&|<>()"
#define NAME_LETTERS ALNUM "_-"

enum { SHORTEST_TOKEN = 16, LONGEST_NUMBER = 5 };

static bool is_literal(const char *value)
{
    static const char *const switches[] = {"true", "false", "yes",   "no",    "on", "off",
                                           "none", "null",  "empty", "dummy", NULL};
    bool is_reference = *value == '$' || strstr(value, "${") || strstr(value, "$(");
    bool is_number = made_of(value, DIGITS) && strlen(value) <= LONGEST_NUMBER;
    bool is_path = (*value == '/' || starts_with(value, "~/")) && made_of(value, LOWER DIGITS "~/._-");
    return strpbrk(value, ALNUM) && !is_reference && !is_number && !is_path && !strchr("<[{`", *value) &&
           !strings_have(strings_from(switches), lowercase(value));
}

static bool names_secret(const char *name)
{
    static const char *const endings[] = {"_token",       "_authtoken", "password",    "passwd",      "_passphrase",
                                          "_secret",      "_apikey",    "_api_key",    "_pat",        "_access_key",
                                          "_private_key", "_auth_key",  "_secret_key", "_account_key"};
    /* A language model has tokens too. */
    static const char *const of_models[] = {"bos",   "eos", "pad", "unk",   "sep",     "cls", "mask",
                                            "start", "end", "per", "image", "special", "stop"};
    const char *words = format("_%s", replaced(lowercase(name), "-", "_"));
    for (size_t i = 0; i < COUNT(of_models); i++)
        if (ends_with(words, format("_%s_token", of_models[i])))
            return false;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(words, endings[i]))
            return true;
    return false;
}

bool is_secret_setting(const char *name, const char *value)
{
    return names_secret(name) && is_literal(value);
}

static bool looks_random(const char *word)
{
    return strlen(word) >= SHORTEST_TOKEN && made_of(word, NAME_LETTERS) && strpbrk(word, LOWER UPPER) &&
           (strpbrk(word, DIGITS) || strpbrk(word, UPPER));
}

/* Each finder gives the first secret of its kind in a text that ends at `end`. */
typedef Secret Finder(const char *text, const char *end);

static Secret secret_at(const char *what, const char *text, const char *start, const char *value)
{
    return (Secret){what, (size_t)(start - text), strlen(value)};
}

static Secret find_shape(const char *text, const char *end)
{
    return secret_find(text, (size_t)(end - text));
}

/* conda's servers take a token after /t/, and Cloudsmith in place of the first folder. */
static const char *token_in_path(const char *host, const char *path)
{
    if (ends_with(host, "dl.cloudsmith.io") && *path == '/')
        return path + 1;
    const char *mark = memmem(path, strcspn(path, ENDS_WORD ":"), "/t/", strlen("/t/"));
    return mark ? mark + strlen("/t/") : "";
}

static Secret find_in_address(const char *text, const char *end)
{
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), "://", strlen("://")));) {
        at += strlen("://");
        const char *authority = before(at, BLANKS "/\""), *sign = strrchr(authority, '@');
        if (sign && !starts_with(sign, "@sha256:")) {
            const char *login = slice(authority, (size_t)(sign - authority)), *password = strchr(login, ':');
            if (looks_random(before(login, ":")) || (password && strpbrk(password, ALNUM) && password[1] != '$'))
                return secret_at("a login in an address", text, at, login);
        }
        const char *token = token_in_path(authority, at + strlen(authority));
        if (looks_random(before(token, ENDS_WORD "/")))
            return secret_at("a token in an address", text, token, before(token, ENDS_WORD "/"));
    }
    return (Secret){0};
}

static bool names_secret_parameter(const char *name)
{
    name = lowercase(name);
    return names_secret(name) || ends_with(name, "signature") || ends_with(name, "-credential") ||
           strings_have(STRINGS("sig", "key", "auth", "accesstoken", "awsaccesskeyid"), name);
}

/* What follows a name, as in NAME=VALUE, ?name=VALUE, --name VALUE and Bearer VALUE, if that may be a secret. */
static const char *value_of(char mark, const char *name, const char *rest)
{
    if (*rest == '=' && (mark == '?' || mark == '&') && names_secret_parameter(name))
        return rest + 1;
    bool is_flag = starts_with(name, "--") && (*rest == '=' || (*rest == ' ' && rest[1] != '-'));
    bool is_variable = *rest == '=' && made_of(name, UPPER DIGITS "_") && mark != '{';
    bool is_header = starts_with(rest, ": ") && (mark == '"' || mark == '\'') && strchr(name, '-');
    if ((is_flag || is_variable || is_header) && names_secret(name))
        return rest + 1 + is_header;
    if (same(lowercase(name), "authorization") && starts_with(rest, ": ")) {
        const char *after_scheme = rest + 2 + strspn(rest + 2, LOWER UPPER);
        return *after_scheme == ' ' ? after_scheme + 1 : rest + 2;
    }
    return NULL;
}

static Secret find_by_name(const char *text, const char *end)
{
    for (const char *at = text; (at += strcspn(at, NAME_LETTERS)) < end;) {
        const char *name = slice(at, strspn(at, NAME_LETTERS));
        char mark = *(at > text ? at - 1 : " ");
        at += strlen(name);
        const char *start = value_of(mark, name, at);
        if (!start)
            continue;
        bool is_quoted = *start == '"' || *start == '\'';
        const char *value = before(start + is_quoted, is_quoted ? slice(start, 1) : ENDS_WORD "#");
        if (is_literal(value))
            return secret_at(format("a secret as the value of %s", name), text, start + is_quoted, value);
        at = start + is_quoted + strlen(value);
    }
    return (Secret){0};
}

static Finder *const finders[] = {find_shape, find_in_address, find_by_name};

const char *credential_in(const char *text)
{
    const char *what = NULL;
    for (size_t i = 0; i < COUNT(finders) && !what; i++)
        what = finders[i](text, text + strlen(text)).what;
    return what;
}

const char *without_secrets(const char *text)
{
    for (size_t i = 0; i < COUNT(finders); i++) {
        Buffer clean = {0};
        const char *end = text + strlen(text);
        for (Secret secret; (secret = finders[i](text, end)).what; text += secret.at + secret.length) {
            buffer_append(&clean, text, secret.at);
            buffer_add(&clean, "****");
        }
        buffer_add(&clean, text);
        text = buffer_text(&clean);
    }
    return text;
}
