/* Finding the ecosystems' own clients, such as uv, apt-get and the engines. */
#pragma once

#include "base/error.h"
#include "base/version.h"

/* The program's absolute path, or NULL. Looks on PATH, in ~/.local/bin, and among what our package brings.
 * The uv that came with our wheel goes before them all. */
const char *client_find(const char *name);
/* The same, with an error that gives the command that installs it. */
const char *client_require(const char *name, Error *err);
/* How to get it, as in "install it with: ...". */
const char *client_advice(const char *name);
/* The command that installs these packages on this machine's distro, and removes none. */
const char *install_command(const char *debs, const char *rpms);

/* The first release number that the command prints, as in STRINGS(uv, "--version"). Zeroed if it fails. */
Version client_version(Strings command);
/* As client_find, but passes over a program whose --version is older than that. */
const char *client_find_recent(const char *name, const char *oldest);

/* How long a client may take over one question: DSRECIPE_TIMEOUT, where 0 is for ever. */
int client_seconds(void);
/* The same for a question about itself, such as its version: a minute at most. */
int client_query_seconds(void);
