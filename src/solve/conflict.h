/* Explaining a recipe that has no stack. */
#pragma once

#include "solve/solve.h"

Conflict conflict_analyse(const Recipe *whole, Hints hints);

/* The recipe with every line, and every item of a list, taken out that the conflict survives without.
 * The facts are left empty. */
Cause conflict_cause(const Recipe *recipe, Hints hints);
/* Adds up to three fixes to a conflict whose causes are known. They are found on the digest, and proved on the whole.
 */
void conflict_find_fixes(Conflict *conflict, const Recipe *whole, const Recipe *digest, Hints hints);
/* The recipe with the key changed so that it solves, or NULL. */
const Recipe *change_one_key(const Recipe *recipe, Key key, Hints hints);
/* Versions in the order in which to try them: newer ones than the range's first bound before older, the nearest first.
 */
Strings outward_from(Range wanted, Strings texts);
