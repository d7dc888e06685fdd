/* Packages at exact versions, with the hash of each file that may be installed for them. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *sha256;
} Artifact;

typedef struct {
    const char *name, *version;
    VEC(Artifact) files;
} Pin;

typedef VEC(Pin) Pins;

const Pin *pins_find(Pins pins, const char *name);
/* Those of `pins` that `lower` lacks, or has at another version. */
Pins pins_beyond(Pins pins, Pins lower);
/* Both together, sorted by name. Where both have a package, `upper` wins. */
Pins pins_overlay(Pins lower, Pins upper);
Pins pins_except(Pins pins, Strings names);
/* A Python package with no wheel, which must be built where it is installed. */
bool pin_is_sdist(const Pin *pin);
