/* The user's conda settings, less those that would steer a closure. templates/runtime/system/conda.sh does the same. */
#pragma once

#include "base/error.h"

/* Copies them into the folder, and adds the variables that make `client` read those copies in place of the user's. */
bool condarc_isolate(const char *client, const char *folder, Strings *environment, Error *err);
