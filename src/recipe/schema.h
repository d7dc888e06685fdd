/* The recipe's keys, described for people and for editors. */
#pragma once

#include "recipe/recipe.h"

/* A JSON Schema. The reader takes more spellings than it lists, and checks much that it can't. */
json_t *recipe_schema(const Catalog *catalog);
/* An object for each key, with its `name` and its `help`. */
json_t *recipe_key_help(void);
