/* Text as any system may have saved it. A byte order mark names the encoding, and without one it is UTF-8. */
#pragma once

#include "base/text.h"

enum { LONGEST_MARK = 4 };

typedef struct {
    const char *name; /* iconv's */
    const char *mark;
    size_t unit; /* the bytes in a code unit, and in the mark */
} Encoding;

extern const Encoding utf8;

const Encoding *encoding_of(const char *bytes, size_t size);

typedef struct {
    Buffer text;      /* in UTF-8, with a question mark for what could not be decoded */
    const char *flaw; /* what was wrong with the first such, or NULL */
    int flaw_line;
} Decoded;

/* Adds to the text. Returns how many of the last bytes it left, as they are only the start of a character. */
size_t decode(const Encoding *encoding, const char *bytes, size_t size, Decoded *decoded);

/* A whole file, with no byte order mark, and with Unix's line ends. */
Decoded text_decoded(const char *bytes, size_t size);
