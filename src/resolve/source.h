/* What a package's source declares. None of it is run: an extension's setup.py would need torch and nvcc. */
#pragma once

#include "resolve/uv.h"

/* Many an old setup.py imports it, and setuptools 82 removed it. */
#define SETUPTOOLS_WITH_PKG_RESOURCES "setuptools<82"

typedef struct {
    const char *version; /* NULL where only a build can tell */
    Strings requires, build_requires;
    bool compiles_against_torch;
} Source;

/* The pin is of a git repository, whose commit it then gets, or is fresh from uv and so has its file's place. */
bool source_read(const Uv *uv, Pin *pin, Source *source, Error *err);
/* Its one file, held to its hash. */
bool source_download(const Uv *uv, const Artifact *file, const char *path, Error *err);

bool lacks_pkg_resources(const char *complaint);
/* A source is built against our torch, whichever it names. */
Strings without_torch(Strings build_requires);
