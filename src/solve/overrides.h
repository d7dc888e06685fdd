/* Fixes by `overrides`, which is how a recipe gets round a line that is not its own. */
#pragma once

#include "solve/solve.h"

/* The recipe with overrides for the lines that clash with what torch pins, if it then solves. Else NULL. */
const Recipe *overriding_pins(const Recipe *recipe, Hints hints);
/* `loosened` solves, and lacks some of the recipe's `requirements`. This has them all, and overrides in their stead. */
const Recipe *overriding_lines(const Recipe *recipe, const Recipe *loosened, Hints hints);
