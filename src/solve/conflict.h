/* Explaining a recipe that has no stack. */
#pragma once

#include "solve/solve.h"

Conflict conflict_analyse(const Recipe *recipe, Hints hints);

/* The recipe with every line, and every item of a list, taken out that the conflict survives without. */
const Recipe *conflict_core(const Recipe *recipe, Hints hints);
/* Adds up to three fixes to a conflict whose core is known. */
void conflict_find_fixes(Conflict *conflict, const Recipe *recipe, Hints hints);
