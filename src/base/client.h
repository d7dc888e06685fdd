/* Finding the ecosystems' own clients, such as uv, apt-get and the engines. */
#pragma once

#include "base/error.h"

/* The program's absolute path, or NULL. Looks on PATH, in ~/.local/bin, and among what our package brings. */
const char *client_find(const char *name);
/* The same, with an error that gives the command that installs it. */
const char *client_require(const char *name, Error *err);

/* How long a client may take over one question: DSRECIPE_TIMEOUT, where 0 is for ever. */
int client_seconds(void);

/* SSL_CERT_FILE, or else the system's bundle, in which a company's CA often is. NULL if there is neither. */
const char *certificates_file(void);
