/* From the solver's stack to the lock's, which is words alone. */
#pragma once

#include "lockfile/lock.h"

/* Without its base image. */
LockedStack locked_stack(const Stack *stack);
