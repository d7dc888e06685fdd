/* A package's git repository, through git itself. */
#pragma once

#include "base/error.h"
#include "lockfile/pins.h"

/* From git+URL@REF#subdirectory=FOLDER. It has no commit yet. */
Pin git_pin(const char *name, const char *address);
/* Into an empty folder, as a bare repository. Fills in the pin's commit if it has none. */
bool git_fetch(Pin *pin, const char *folder, Error *err);
/* A file of the pin's subdirectory, from what was fetched. NULL if there is none. */
const char *git_read(const Pin *pin, const char *folder, const char *name);
/* The commit with its history and the tags, as one file that git can clone. */
bool git_bundle(const Pin *pin, const char *path, Error *err);
