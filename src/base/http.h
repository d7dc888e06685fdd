#pragma once

#include "base/error.h"

/* The body of a page, following redirects. Honours the proxy variables and SSL_CERT_FILE.
 * `size` may be NULL. */
const char *http_get(const char *url, size_t *size, Error *err);
