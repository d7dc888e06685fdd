/* The keys that name Python packages, and where to get them. */
#pragma once

#include "recipe/keys.h"

KeyReader read_package, read_constraint, read_override, read_extension, read_default_index, read_index, read_links;

/* Moves what compiles against torch out of the packages. */
void find_extensions(Recipe *recipe);

/* An address that can stand in a lock. `schemes` are such as "https". */
bool check_address(const Node *node, const char *text, Strings schemes, Error *err);
