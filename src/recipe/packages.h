/* The keys that name Python packages, and where to get them. */
#pragma once

#include "recipe/keys.h"

KeyReader read_package, read_constraint, read_extension, read_index, read_links;

/* Moves what compiles against torch out of the packages. */
void find_extensions(Recipe *recipe);

/* In place of the files' names, `requirements` gets their lines. Their options go to the keys that mean the same. */
bool expand_requirements(Recipe *recipe, Error *err);

/* An address that can stand in a lock. `schemes` are such as "https". */
bool check_address(const Node *node, const char *text, Strings schemes, Error *err);
