/* `secrets`, and keeping their values out of the recipe. */
#pragma once

#include "recipe/keys.h"

KeyReader read_secret;

/* Of all that is `given`, the lines of the requirements files included. */
bool holds_no_secret(const Recipe *recipe, Error *err);
