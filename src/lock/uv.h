/* One resolution by uv, for the target's Python and platform. */
#pragma once

#include "base/error.h"
#include "lock/pins.h"
#include "solve/solve.h"

typedef struct {
    const char *program, *folder;
    Strings environment;
} Uv;

typedef struct {
    Strings requirements, constraints;
    Pins preferred;     /* kept where they fit */
    bool allows_sdists; /* for any package; DeepSpeed's is always allowed */
    bool pypi_only;     /* even for a build of torch that is not there */
    bool alone;         /* without dependencies */
} Resolution;

/* `folder` is empty, and uv's to work in. */
bool uv_open(Uv *uv, const char *folder, Error *err);
/* Refuses where the requirements can't be met, and fails where uv could not find out. */
bool uv_resolve(const Uv *uv, const Candidate *target, Resolution resolution, Pins *pins, Error *err);

/* The Triton that comes from PyTorch's index with this torch, or NULL. */
const char *own_triton(const Candidate *target);

/* The packages of a pylock.toml: each one's wheels, or its sdist if it has none. */
bool pylock_parse(const char *text, Pins *pins, Error *err);
