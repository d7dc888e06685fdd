#include "binary/fatbin.h"

#include "fuzz.h"

void fuzz_one(const unsigned char *bytes, size_t size)
{
    Fatbins fatbins = {0};
    fatbins_read(bytes, size, &fatbins);
    vec_each (codes, fatbins)
        gpu_codes_cover(*codes, (Version){.part = {9, 0}}, true);
}
