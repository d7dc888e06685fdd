#include "base/hjson.h"
#include "fuzz.h"

void fuzz_one(const unsigned char *bytes, size_t size)
{
    Error err = {0};
    must(hjson_parse(slice((const char *)bytes, size), "ds.json", &err) || err.message);
}
