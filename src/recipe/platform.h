/* What follows from several keys together: the accelerator, the system, and the keys that these have no use for. */
#pragma once

#include "recipe/recipe.h"

/* After the keys that name the platform are read, and before the rest. */
bool platform_settle(Recipe *recipe, Error *err);
/* cu128 in `torch: 2.10.0+cu128`; else empty. */
const char *torch_build_given(const Recipe *recipe);
