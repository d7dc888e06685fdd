/* From the solver's pick to its pins. Where the clients show that a pick won't do, it solves again. */
#pragma once

#include "resolve/resolve.h"

bool lock_stack(Lock *lock, Stack *stack, const Recipe *recipe, Relock relock, const Pins kept[SET_COUNT], Error *err);
