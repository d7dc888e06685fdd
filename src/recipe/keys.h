/* What the files that read a recipe share. */
#pragma once

#include "recipe/recipe.h"

#define MATRIX_KEY "matrix"
/* As in Compose, such a key is the user's own, to hold anchors. */
#define ANCHORS_PREFIX "x-"

/* What a key's reader is called with. */
typedef enum { SCALAR, EACH_ITEM, WHOLE_VALUE } Shape;
Shape key_shape(Key key);
/* The words that a key takes, if those are all that it takes. */
Strings key_choices(Key key);

typedef bool KeyReader(Recipe *recipe, const Node *node, Error *err);

/* Such as "toolkit", which has keys under it. */
bool is_section(const char *name);
/* Whether the section has a version, for which `toolkit: 12.8` is short. */
bool has_version(const char *section);
/* Adds a document's keys to `given`, over any that are there. */
bool recipe_collect(Recipe *recipe, const Node *document, Error *err);
/* Reads the files that the keys name, and interprets it all. NULL if that makes no valid recipe. */
const Recipe *recipe_complete(Recipe *recipe, Error *err);
/* Fills in all of a Recipe from its `catalog`, `path` and `given`. */
bool recipe_interpret(Recipe *recipe, Error *err);
