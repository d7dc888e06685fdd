#include "image/network.h"

#include "base/client.h"
#include "base/file.h"
#include "lock/debian_archive.h"
#include "lock/python_index.h"
#include "render/quote.h"

static const char *const proxy_variables[] = {
    "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
};

bool network_find(const Lock *lock, const char *empty_folder, Network *network, Error *err)
{
    DebianArchive archive;
    if (!debian_archive_find(lock->stack.codename, &archive, err))
        return false;
    Buffer sources = {0};
    Strings suites = debian_archive_suites(&archive, lock->stack.codename);
    vec_each (suite, suites)
        buffer_printf(&sources, "deb [signed-by=" DEBIAN_KEYRING "] %s\n", *suite);

    PythonIndex index = python_index_find(client_find("uv"), empty_folder);
    *network = (Network){.variables = python_index_for_uv(&index), .certificates = index.certificates};
    strings_extend(&network->variables, python_index_for_pip(&index));
    strings_add(&network->variables, format("DSRECIPE_APT_SOURCES=%s", buffer_text(&sources)),
                format("DSRECIPE_APT_CONF=%s", host_apt_settings()));
    for (size_t i = 0; i < COUNT(proxy_variables); i++)
        if (setting(proxy_variables[i]))
            vec_push(&network->variables, format("%s=%s", proxy_variables[i], setting(proxy_variables[i])));
    /* A company's CA is often in the system's bundle, with no variable to tell of it. */
    static const char system_bundle[] = "/etc/ssl/certs/ca-certificates.crt";
    if (!network->certificates && file_exists(system_bundle))
        network->certificates = system_bundle;
    return true;
}

static bool add_secret(const char *id, const char *text, const char *folder, Strings *options, Error *err)
{
    const char *path = path_join(folder, id);
    vec_push(options, format("--secret=id=%s,src=%s", id, path));
    return text && file_write(path, text, 0600, err);
}

bool network_as_secrets(const Network *network, const char *folder, Strings *options, Error *err)
{
    Buffer exports = {0};
    vec_each (variable, network->variables)
        buffer_printf(&exports, "export %s\n", quote_shell(*variable));
    return add_secret("network", buffer_text(&exports), folder, options, err) &&
           (!network->certificates ||
            add_secret("ca", file_read(network->certificates, NULL, err), folder, options, err));
}
