/* The keys that say where Python packages come from. */
#pragma once

#include "recipe/keys.h"

/* As `default_index`: the recipe's packages come from its links and paths alone. */
#define NO_INDEX "none"

KeyReader read_default_index, read_index, read_links;

/* And not a path. */
bool is_address(const char *text);
/* An address that can stand in a lock. `schemes` are such as "https". */
bool check_address(const Node *node, const char *text, Strings schemes, Error *err);
/* The ${VARIABLES} in an address are secrets of the recipe. */
void note_variables(Recipe *recipe, const char *address);
bool is_pytorchs(const Recipe *recipe, const char *address);

/* For the readers of a project's files. The recipe's own `default_index` wins, and else the last. */
void give_default_index(Recipe *recipe, const Node *place, const char *address);
bool give_tie(Recipe *recipe, const Node *place, const char *name, const char *index, Error *err);
/* PyTorch's index for cu121 asks for CUDA 12.1, where nothing else names one. */
bool take_cuda_of_index(Recipe *recipe, Error *err);
