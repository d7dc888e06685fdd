#include "base/certificates.h"

#include "base/file.h"
#include "base/settings.h"

const char *certificates_file(void)
{
    static const char *const bundles[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* RHEL, Fedora */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* its older name, which Fedora 44 dropped */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    };
    const char *path = setting("SSL_CERT_FILE");
    for (size_t i = 0; !path && i < COUNT(bundles); i++)
        path = file_exists(bundles[i]) ? bundles[i] : NULL;
    return path;
}

const char *certificates_folder(void)
{
    return setting("SSL_CERT_DIR") ?: "/etc/ssl/certs";
}
