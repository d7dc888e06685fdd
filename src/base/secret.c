#include "base/secret.h"

#include <string.h>

const char *secret_in(const char *bytes, size_t size, size_t *at)
{
    static const char mark[] = "PRIVATE KEY-----";
    const char *found = memmem(bytes, size, mark, strlen(mark));
    *at = found ? (size_t)(found - bytes) : 0;
    return found ? "a private key" : NULL;
}
