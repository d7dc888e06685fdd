/* From the solver's stack to the lock's, which is words alone. */
#pragma once

#include "lock/lock.h"

/* Without its base image. */
LockedStack locked_stack(const Stack *stack);
