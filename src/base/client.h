/* Finding the ecosystems' own clients: uv, apt-get, mmdebstrap and the engines. */
#pragma once

#include "base/error.h"

/* The program's absolute path, or NULL. Looks on PATH, then in ~/.local/bin. */
const char *client_find(const char *name);
/* The same, with an error that gives the command that installs it. */
const char *client_require(const char *name, Error *err);
