#include "base/certificates.h"

#include "base/file.h"
#include "base/settings.h"

const char *certificates_file(void)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};
    const char *path = setting("SSL_CERT_FILE");
    for (size_t i = 0; !path && i < COUNT(bundles); i++)
        path = file_exists(bundles[i]) ? bundles[i] : NULL;
    return path;
}
