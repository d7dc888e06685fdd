/* Explaining a conflict takes hundreds of trials, and a recipe may have thousands of lines. So the trials are made on a
 * digest: the recipe less the items that change nothing for the solver. Its size is bounded by the catalog's. */
#pragma once

#include "solve/solve.h"

/* For a recipe that conflicts. So does its digest. */
const Recipe *digest_of(const Recipe *whole, Hints hints);
/* The whole recipe with the changes that make its digest solve, if it then solves too. Else NULL. */
const Recipe *digest_undo(const Recipe *whole, const Recipe *digest, const Recipe *fixed, Hints hints);
