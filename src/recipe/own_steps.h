/* The keys for the user's own steps. */
#pragma once

#include "recipe/keys.h"

/* These two take the whole value, which may be a map. */
KeyReader read_env, read_copy;
KeyReader read_run;
