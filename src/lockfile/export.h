/* A lock's Python packages, in the formats that pip and uv install. */
#pragma once

#include "lockfile/lock.h"

#define EXPORT_HEADING "# From `dsrecipe export`: "

/* All that the environment gets, but for the installer. */
Pins environment_pins(const Lock *lock);
/* The lines of a requirements file that say where else those pins are found. `pytorch` is that index's address. */
Strings places_for(const Lock *lock, Pins pins, const char *pytorch);
/* With the credentials that a mirror may have in it. */
const char *pytorch_index(const Lock *lock);

/* pip takes no git requirement beside hashed ones, and builds no extension in isolation. Those are comments. */
const char *export_requirements(const Lock *lock, bool with_hashes);
/* Those that the text leaves to such comments. */
Pins export_set_aside(const Lock *lock, bool with_hashes);

/* That format has each file's address, which the lock leaves out: `located` has the pins as the index lists them. */
const char *export_pylock(const Lock *lock, Pins located, Error *err);
