/* Telling a private key or a token from other text. */
#pragma once

#include <stddef.h>

/* Such as "a private key", for the first in these bytes, with its offset in `at`. NULL if there is none. */
const char *secret_in(const char *bytes, size_t size, size_t *at);
