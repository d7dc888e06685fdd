/* The certificate authorities that this machine trusts. */
#pragma once

/* SSL_CERT_FILE, or else the system's bundle, in which a company's CA often is. NULL if there is neither. */
const char *certificates_file(void);
/* SSL_CERT_DIR, or else the system's folder. It has more of them, each named by its hash, and may not exist. */
const char *certificates_folder(void);
