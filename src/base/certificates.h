/* The certificate authorities that this machine trusts. */
#pragma once

/* SSL_CERT_FILE, or else the system's bundle, in which a company's CA often is. NULL if there is neither. */
const char *certificates_file(void);
