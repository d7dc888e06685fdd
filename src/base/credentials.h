/* Secrets in what a person wrote for us: a setting, a command or an address.
 * There the place gives one away, as well as its shape. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Such as "a login in an address", or NULL. A reference such as ${NAME} is none. */
const char *credential_in(const char *text);
/* Whether the name is a secret's, as HF_TOKEN is, and the value is more than a switch, a path or a reference. */
bool is_secret_setting(const char *name, const char *value);
/* For a file whose name says that it is for logins, such as .env or .pypirc: as secret_in, and by the names in it. */
const char *login_in_file(const char *name, const char *bytes, size_t size, size_t *at);
/* With **** for each. */
const char *without_secrets(const char *text);
