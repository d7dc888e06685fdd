#include "base/encoding.h"

#include "base/arena.h"

#define UTF8_MARK "\xef\xbb\xbf"

enum { HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, SURROGATE_BITS = 0x3ff, BEYOND_BASIC_PLANE = 0x10000 };

Encoding encoding_of(const char start[SNIFFED_BYTES])
{
    if (!memcmp(start, "\xff\xfe", 2) || (start[0] && !start[1] && start[2] && !start[3]))
        return UTF16_LITTLE;
    return !memcmp(start, "\xfe\xff", 2) || (!start[0] && start[1] && !start[2] && start[3]) ? UTF16_BIG : BYTES;
}

unsigned utf16_unit(Encoding encoding, char first, char second)
{
    unsigned a = (unsigned char)first, b = (unsigned char)second;
    return encoding == UTF16_BIG ? a << 8 | b : b << 8 | a;
}

static bool is_among(unsigned surrogates, unsigned unit)
{
    return unit >= surrogates && unit <= surrogates + SURROGATE_BITS;
}

char *utf8_put(char *to, unsigned character)
{
    static const unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (is_among(HIGH_SURROGATES, character) || is_among(LOW_SURROGATES, character))
        character = '?';
    int more = (character >= 0x80) + (character >= 0x800) + (character >= BEYOND_BASIC_PLANE);
    *to++ = (char)(leads[more] | character >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return to;
}

static Buffer from_utf16(Encoding encoding, const char *bytes, size_t size)
{
    char *start = arena_alloc(2 * size + 1), *to = start;
    for (size_t at = 0; at + 2 <= size; at += 2) {
        unsigned character = utf16_unit(encoding, bytes[at], bytes[at + 1]),
                 next = at + 4 <= size ? utf16_unit(encoding, bytes[at + 2], bytes[at + 3]) : 0;
        if (is_among(HIGH_SURROGATES, character) && is_among(LOW_SURROGATES, next)) {
            character = BEYOND_BASIC_PLANE + ((character & SURROGATE_BITS) << 10 | (next & SURROGATE_BITS));
            at += 2;
        }
        to = utf8_put(to, character);
    }
    if (size % 2) /* it was cut within a character, which must not pass for its end */
        *to++ = '?';
    return (Buffer){start, (size_t)(to - start), 2 * size + 1};
}

Buffer text_decoded(const char *bytes, size_t size)
{
    char start[SNIFFED_BYTES] = {' ', ' ', ' ', ' '};
    memcpy(start, bytes, size < sizeof start ? size : sizeof start);
    Encoding encoding = encoding_of(start);
    Buffer text = encoding == BYTES ? (Buffer){slice(bytes, size), size, size + 1} : from_utf16(encoding, bytes, size);

    char *to = text.bytes;
    const char *end = to + text.len;
    /* Joining files leaves a mark at the start of a line. */
    for (const char *from = to; from < end; from++) {
        if ((to == text.bytes || to[-1] == '\n') && *from == *UTF8_MARK && starts_with(from, UTF8_MARK))
            from += strlen(UTF8_MARK) - 1;
        else if (*from != '\r' || (from[1] != '\n' && from[1] != '\r'))
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    }
    *to = '\0';
    text.len = (size_t)(to - text.bytes);
    return text;
}
