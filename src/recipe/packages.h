/* The keys that name Python packages. */
#pragma once

#include "recipe/keys.h"

KeyReader read_package, read_constraint, read_override, read_extension;

/* Moves what compiles against torch out of the packages. */
void find_extensions(Recipe *recipe);
