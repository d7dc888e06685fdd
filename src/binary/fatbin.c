#include "binary/fatbin.h"

#include <stdint.h>
#include <stdlib.h>

#define FATBIN_MAGIC 0xBA55ED50u

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_ARCH_SPECIFIC = 1 << 20, FLAG_FAMILY_SPECIFIC = 1 << 21 };
enum { MOST_CODES = 256 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} FatbinHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t body_size;
    uint32_t compressed_size, options_offset;
    uint16_t code_minor, code_major;
    uint32_t arch, name_offset, name_size;
    uint64_t flags;
} CodeHeader;

typedef struct {
    const unsigned char *at;
    size_t size;
} Span;

static bool peek(Span span, void *header, size_t size)
{
    return span.size >= size && memcpy(header, span.at, size);
}

/* Moves past a header and its body. */
static bool take(Span *span, size_t header_size, uint64_t body_size, Span *body)
{
    if (header_size > span->size || body_size > span->size - header_size)
        return false;
    *body = (Span){span->at + header_size, body_size};
    *span = (Span){body->at + body_size, span->size - header_size - body_size};
    return true;
}

static bool read_codes(Span fatbin, GpuCodes *codes)
{
    while (fatbin.size) {
        CodeHeader header;
        if (!peek(fatbin, &header, sizeof header) || header.header_size < sizeof header ||
            !take(&fatbin, header.header_size, header.body_size, &(Span){0}) || codes->len == MOST_CODES)
            return false;
        if (header.kind != KIND_PTX && header.kind != KIND_CUBIN)
            continue;
        if (header.arch > HIGHEST_ARCH)
            return false;
        GpuCode code = {.arch = (int)header.arch, .is_ptx = header.kind == KIND_PTX};
        if (header.flags & (FLAG_ARCH_SPECIFIC | FLAG_FAMILY_SPECIFIC))
            code.suffix = header.flags & FLAG_ARCH_SPECIFIC ? 'a' : 'f';
        vec_push(codes, code);
    }
    return true;
}

bool fatbins_read(const unsigned char *bytes, size_t size, Fatbins *fatbins)
{
    Span rest = {bytes, size};
    for (const char *previous = "";;) {
        while (rest.size && !*rest.at) /* the linker's padding */
            rest = (Span){rest.at + 1, rest.size - 1};
        if (!rest.size)
            return true;
        FatbinHeader header;
        Span body;
        GpuCodes codes = {0};
        if (!peek(rest, &header, sizeof header) || header.magic != FATBIN_MAGIC || header.header_size < sizeof header ||
            !take(&rest, header.header_size, header.body_size, &body) || !read_codes(body, &codes))
            return false;
        if (codes.len && !same(gpu_codes_text(codes), previous)) {
            vec_push(fatbins, codes);
            previous = gpu_codes_text(codes);
        }
    }
}

bool gpu_code_parse(const char *name, GpuCode *code)
{
    code->is_ptx = starts_with(name, "compute_");
    if (!code->is_ptx && !starts_with(name, "sm_"))
        return false;
    char *suffix;
    long arch = strtol(strchr(name, '_') + 1, &suffix, 10);
    code->arch = (int)arch;
    code->suffix = *suffix;
    return arch > 0 && arch <= HIGHEST_ARCH && (!*suffix || same(suffix, "a") || same(suffix, "f"));
}

const char *gpu_codes_text(GpuCodes codes)
{
    Strings names = {0};
    vec_each (code, codes)
        vec_push(&names, format("%s_%d%.1s", code->is_ptx ? "compute" : "sm", code->arch, &code->suffix));
    return join(names, " ");
}
