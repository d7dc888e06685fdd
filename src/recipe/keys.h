/* What the files that read a recipe share. */
#pragma once

#include "recipe/recipe.h"

#define MATRIX_KEY "matrix"

typedef bool KeyReader(Recipe *recipe, const Node *node, Error *err);

/* Such as "toolkit", which has keys under it. */
bool is_section(const char *name);
/* Adds a document's keys to `given`, over any that are there. */
bool recipe_collect(Recipe *recipe, const Node *document, Error *err);
/* Reads the files that the keys name, and interprets it all. NULL if that makes no valid recipe. */
const Recipe *recipe_complete(Recipe *recipe, Error *err);
/* Fills in all of a Recipe from its `catalog`, `path` and `given`. */
bool recipe_interpret(Recipe *recipe, Error *err);
