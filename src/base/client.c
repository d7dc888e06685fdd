#include "base/client.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"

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
    Strings folders = split(setting("PATH") ? setting("PATH") : "/usr/bin:/bin", ":");
    if (setting("HOME"))
        vec_push(&folders, path_join(setting("HOME"), ".local/bin"));
    vec_each (folder, folders) {
        const char *path = path_join(*folder, name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path_absolute(path);
    }
    return NULL;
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
    error_set(err, false, format("%s is needed and was not found; %s", name, advice));
    return NULL;
}

const char *certificates_file(void)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};
    const char *path = setting("SSL_CERT_FILE");
    for (size_t i = 0; !path && i < COUNT(bundles); i++)
        path = file_exists(bundles[i]) ? bundles[i] : NULL;
    return path;
}
