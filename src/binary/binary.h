/* What an inspection needs of an ELF file. Its bytes are not kept. */
#pragma once

#include <stdint.h>

#include "binary/cpu_level.h"
#include "binary/fatbin.h"

/* Each reads all that those before it do. */
typedef enum { READ_LINKS, READ_TORCH_LIBRARY, READ_OP } BinaryDepth;

typedef struct {
    const char *library, *version;
} VersionNeed;

typedef struct {
    const char *damage; /* if set, what is wrong with the file; the rest is then incomplete */
    int machine;
    const char *soname, *rpath, *runpath;
    Strings needed, versions;
    VEC(VersionNeed) version_needs;

    VEC(uint64_t) exports; /* hashes of the names, sorted */
    GpuCodes arch_list;    /* libtorch_python's alone */

    Strings torch_imports;
    Fatbins fatbins;
    CpuNeed cpu;
} Binary;

/* A file on this machine. If there is a `fetch`, a range has its bytes only after that has been called for it. */
typedef struct Blob {
    int fd;
    uint64_t size;
    bool (*fetch)(const struct Blob *blob, uint64_t offset, uint64_t length);
    void *context;
} Blob;

const Binary *binary_read(const Blob *blob, BinaryDepth depth);
bool binary_exports(const Binary *binary, const char *symbol);
