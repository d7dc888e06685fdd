#include "resolve/python_index.h"

#include "base/client.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/settings.h"

static const char *ask(Process query)
{
    SCRATCH temporary = scratch_make(&(Error){0});
    if (temporary)
        vec_push(&query.environment, format("TMPDIR=%s", temporary));
    query.time_limit = client_query_seconds();
    return process_succeed(&query, &(Error){0}) ? query.output : "";
}

/* uv says which indexes it would use. What it says with no settings at all is its default. */
static bool from_uv(const char *uv, const char *folder, PythonIndex *index)
{
    Process query = {
        .argv = STRINGS(uv, "pip", "compile", "--quiet", "--offline", "--no-python-downloads", "--no-header",
                        "--emit-index-url", "/dev/null"),
        .folder = folder,
    };
    Strings lines = split(ask(query), "\n");
    query.environment = STRINGS("UV_NO_CONFIG=1", "UV_CONFIG_FILE", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL",
                                "UV_EXTRA_INDEX_URL");
    Strings defaults = split(ask(query), "\n");
    vec_each (line, lines) {
        Strings words = split(*line, " ");
        if (words.len != 2 || strings_have(defaults, *line))
            continue;
        if (same(words.at[0], "--index-url"))
            index->url = words.at[1];
        else if (same(words.at[0], "--extra-index-url"))
            vec_push(&index->extra_urls, words.at[1]);
    }
    return index->url || index->extra_urls.len;
}

/* `pip config list` prints lines such as global.index-url='...', with \n between a list's items. */
static const char *pip_setting(Strings configuration, const char *key, const char *variable)
{
    static const char *const sections[] = {"install", "global"};
    if (setting(variable))
        return setting(variable);
    for (size_t i = 0; i < COUNT(sections); i++) {
        const char *prefix = format("%s.%s='", sections[i], key);
        vec_each (line, configuration)
            if (starts_with(*line, prefix))
                return replaced(before(*line + strlen(prefix), "'"), "\\n", " ");
    }
    return NULL;
}

static Strings words_of(const char *text)
{
    return split(text ? text : "", BLANKS);
}

PythonIndex python_index_find(const char *uv, const char *empty_folder)
{
    const char *pip = client_find("pip3");
    Strings configuration = split(pip ? ask((Process){.argv = STRINGS(pip, "config", "list")}) : "", "\n");
    PythonIndex index = {
        .insecure_hosts = words_of(pip_setting(configuration, "trusted-host", "PIP_TRUSTED_HOST")),
        .certificates = setting("SSL_CERT_FILE"),
        .proxy = pip_setting(configuration, "proxy", "PIP_PROXY"),
    };
    strings_extend(&index.insecure_hosts, words_of(setting("UV_INSECURE_HOST")));
    if (!index.certificates)
        index.certificates = pip_setting(configuration, "cert", "PIP_CERT");
    index.is_uvs_own = uv && from_uv(uv, empty_folder, &index);
    if (!index.is_uvs_own) {
        index.url = pip_setting(configuration, "index-url", "PIP_INDEX_URL");
        index.extra_urls = words_of(pip_setting(configuration, "extra-index-url", "PIP_EXTRA_INDEX_URL"));
    }
    return index;
}

static void add_variable(Strings *variables, const char *name, const char *value)
{
    if (value && *value)
        vec_push(variables, format("%s=%s", name, value));
}

Strings python_index_for_uv(const PythonIndex *index)
{
    Strings variables = {0};
    add_variable(&variables, "UV_DEFAULT_INDEX", index->url);
    add_variable(&variables, "UV_INDEX", join(index->extra_urls, " "));
    add_variable(&variables, "UV_INSECURE_HOST", join(index->insecure_hosts, " "));
    add_variable(&variables, "ALL_PROXY", index->proxy);
    return variables;
}

Strings python_index_for_pip(const PythonIndex *index)
{
    Strings variables = {0};
    add_variable(&variables, "PIP_INDEX_URL", index->url);
    add_variable(&variables, "PIP_EXTRA_INDEX_URL", join(index->extra_urls, " "));
    add_variable(&variables, "PIP_TRUSTED_HOST", join(index->insecure_hosts, " "));
    add_variable(&variables, "PIP_PROXY", index->proxy);
    return variables;
}
