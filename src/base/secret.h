/* Telling a private key or a token from other text, by its shape. A placeholder is neither. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A file that is searched in chunks loses nothing if they overlap by this much. */
enum { SECRET_OVERLAP = 2048 };

typedef struct {
    const char *what; /* such as "a private key"; NULL for none */
    size_t at, length;
} Secret;

/* The first in these bytes, which may be any. */
Secret secret_find(const char *bytes, size_t size);
/* The same for a file, which may also be UTF-16: gives its `what`, with its offset in `at`. */
const char *secret_in(const char *bytes, size_t size, size_t *at);
/* Such as your-key-here or xxxxxxxx. */
bool is_placeholder(const char *value);
