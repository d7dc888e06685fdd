#include "base/base64.h"

#include <openssl/evp.h>

#include "base/arena.h"

const char *base64_encode(const char *bytes, size_t size)
{
    char *text = arena_alloc((size + 2) / 3 * 4 + 1);
    /* Every caller's input is capped far below what an int holds. */
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes, (int)size);
    return text;
}
