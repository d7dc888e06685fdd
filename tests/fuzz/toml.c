#include "fuzz.h"
#include "resolve/uv.h"

void fuzz_one(const unsigned char *bytes, size_t size)
{
    Error err = {0};
    must(pylock_parse(slice((const char *)bytes, size), (Hashes){0}, &(Pins){0}, &err) || err.message);
}
