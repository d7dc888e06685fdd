/* One archive from which the image and the script build with no network. docs/offline.md has the format. */
#pragma once

#include "resolve/resolve.h"

typedef struct {
    const Recipe *recipe;
    const Lock *lock;
    const char *wheels; /* a folder that may have the compiled ops */
    Launcher *launcher;
} Bundle;

/* What has been downloaded stays in PATH.parts until the archive is whole, and a later run goes on from there. */
bool bundle_write(const Bundle *bundle, const char *path, Error *err);
