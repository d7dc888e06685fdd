/* Text as Windows may have saved it. */
#pragma once

#include "base/text.h"

enum { SNIFFED_BYTES = 4 };
typedef enum { NOT_YET_KNOWN, BYTES, UTF16_LITTLE, UTF16_BIG } Encoding;

/* By its mark, or else by the zeros beside ASCII. */
Encoding encoding_of(const char start[SNIFFED_BYTES]);
unsigned utf16_unit(Encoding encoding, char first, char second);
/* Writes up to four bytes, and gives their end. Half of a surrogate pair becomes a question mark. */
char *utf8_put(char *to, unsigned character);

/* In UTF-8, with no byte order mark, and with Unix's line ends. */
Buffer text_decoded(const char *bytes, size_t size);
