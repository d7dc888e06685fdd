#include "base/sha256.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "base/text.h"

const char *sha256_hex(const char *text)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!EVP_Digest(text, strlen(text), digest, &size, EVP_sha256(), NULL))
        abort();
    Buffer hex = {0};
    for (unsigned i = 0; i < size; i++)
        buffer_printf(&hex, "%02x", digest[i]);
    return buffer_text(&hex);
}

bool is_sha256(const char *text)
{
    return strlen(text) == 64 && made_of(text, DIGITS "abcdef");
}
