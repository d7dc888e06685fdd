#include "base/client.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/settings.h"

static const struct {
    const char *name, *advice;
} ways_to_install[] = {
    {"uv", "install it with: pipx install uv   (or run `make setup` in dsrecipe's source)"},
    {"apt-get", "install it with: sudo dnf install apt"},
    {"dnf", "install it with: sudo apt-get install dnf"},
    {"git", "install it with: sudo apt-get install git"},
    {"gpg", "install it with: sudo apt-get install gpg   (or: sudo dnf install gnupg2)"},
    {"apptainer", "install it with: micromamba create -n apptainer -c conda-forge apptainer"},
    {"docker", "install it with: sudo apt-get install docker.io"},
    {"podman", "install it with: sudo apt-get install podman runc"},
    {"buildah", "install it with: sudo apt-get install buildah runc"},
    {"mmdebstrap", "install it with: sudo apt-get install mmdebstrap debian-archive-keyring"},
};

const char *client_find(const char *name)
{
    const char *packaged = path_join(path_folder(path_folder(path_real("/proc/self/exe"))), "libexec/dsrecipe");
    return program_path(name) ?: program_in(under_home(".local/bin"), name) ?: program_in(packaged, name);
}

int client_seconds(void)
{
    enum { USUAL = 900, MOST_DIGITS = 8 };
    static bool has_warned;
    const char *own = setting("DSRECIPE_TIMEOUT");
    if (own && made_of(own, DIGITS) && strlen(own) <= MOST_DIGITS)
        return (int)strtol(own, NULL, 10);
    if (own && !has_warned)
        progress("note: DSRECIPE_TIMEOUT is not a number of seconds, so the limit stays at %d", USUAL);
    has_warned = true;
    return USUAL;
}

const char *client_require(const char *name, Error *err)
{
    const char *path = client_find(name);
    if (path)
        return path;
    const char *advice = "install it, or put it on PATH";
    for (size_t i = 0; i < COUNT(ways_to_install); i++)
        if (same(ways_to_install[i].name, name))
            advice = ways_to_install[i].advice;
    return or_null(fail(err, "%s is needed and was not found; %s", name, advice));
}

const char *certificates_file(void)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};
    const char *path = setting("SSL_CERT_FILE");
    for (size_t i = 0; !path && i < COUNT(bundles); i++)
        path = file_exists(bundles[i]) ? bundles[i] : NULL;
    return path;
}
