/* `conda_packages`, and conda's environment.yml. */
#pragma once

#include "recipe/keys.h"

/* As a version in `conda_packages`, it leaves out an environment.yml's package of that name. */
#define CONDA_LEFT_OUT "none"

KeyReader read_conda_package;

/* Adds what the file says to the recipe's `given`. `path` is as it is opened. */
bool read_conda_environment(Recipe *recipe, const Node *named_at, const char *path, Error *err);
