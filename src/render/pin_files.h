/* A lock's pins, as the files that the steps read. */
#pragma once

#include "render/plan.h"

/* SHA256  NAME=VERSION, and the word "base" or "compiler" after those that `more` lacks. */
File system_pins(const char *name, Pins base, Pins more, Pins compiler);
/* Beside those pins, where the distro has a snapshot service: MIRROR_VARIABLE URL, and then STAMP SOURCE. */
void add_snapshots(Files *files, const char *pins_name, const Lock *lock, const char *date);
/* SHA256  NAME==VERSION=BUILD FILE */
File conda_pins(const char *name, Pins pins);
/* SHA256  FOLDER/FILE, for what is fetched by its address. */
File downloads(const char *name, Pins pins);
/* In pip's format. */
File requirements(const char *name, Pins pins);
/* The same, after lines that name more indexes. */
File requirements_from(const char *name, Strings places, Pins pins);
