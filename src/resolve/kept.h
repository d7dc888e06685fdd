/* What a new lock keeps of the old one. */
#pragma once

#include "resolve/resolve.h"

/* The old pins that the user did not ask to move. */
bool find_kept(const Recipe *recipe, Relock relock, Pins kept[SET_COUNT], Error *err);
Hints hints_from(const Recipe *recipe, const Lock *old, const Pins kept[SET_COUNT]);
/* The files, dates and wheels of the pins that have stayed. Refuses a file whose hash has changed. `old` may be NULL.
 */
bool keep_what_holds(Lock *lock, const Stack *stack, const Lock *old, const Pins kept[SET_COUNT], Error *err);
