/* Debian closures, through apt-get with a state of its own and an empty package database. */
#pragma once

#include "lock/lock.h"

/* Fills in the lock's sets of debs. A `kept` pin stays if the archive still has it and it still fits. */
bool lock_debs(Lock *lock, const Stack *stack, Pins kept, Error *err);
