/* Making a lock: the only stage that asks what exists today. */
#pragma once

#include "lock/lock.h"

typedef struct {
    const Lock *old;  /* whose pins stay where they fit; NULL to take the newest of everything */
    Strings upgraded; /* but for these packages' */
} Relock;

bool can_lock_distro(const Distro *distro);

/* Refuses a recipe that can't be met, with the reason. */
const Lock *lock_resolve(const Recipe *recipe, Relock relock, Error *err);
