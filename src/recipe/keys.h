/* The recipe's keys, for the reader in recipe.c. */
#pragma once

#include "recipe/recipe.h"

/* Fills in all of a Recipe from its `catalog`, `path` and `given`. */
bool recipe_interpret(Recipe *recipe, Error *err);
