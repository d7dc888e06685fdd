/* `conda_packages`, and conda's environment.yml. */
#pragma once

#include "recipe/keys.h"

KeyReader read_conda_package;

/* Adds what the file says to the recipe's `given`. `path` is as it is opened. */
bool read_conda_environment(Recipe *recipe, const Node *named_at, const char *path, Error *err);
