/* Asking the indexes where a lock's Python packages are today. */
#pragma once

#include "lockfile/lock.h"

/* The environment's pins, each file with its `place`. */
bool locate_environment(const Lock *lock, Pins *located, Error *err);
