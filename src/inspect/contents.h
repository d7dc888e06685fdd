/* Which files of an image matter, and what is learnt of each. */
#pragma once

#include "binary/binary.h"

typedef struct {
    bool is_read;
    uint64_t size;
    const char *text;
    const Binary *binary;
} Contents;

typedef enum { WANT_NOTHING, WANT_NAME, WANT_TEXT, WANT_BINARY } Want;
Want contents_wanted(const char *path);
void contents_read(Contents *contents, const char *path, const Blob *blob);
