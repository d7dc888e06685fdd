/* The files that the recipe's `copy` names. They are the one thing that is rendered and not locked. */
#pragma once

#include "render/plan.h"

/* An array with each one's path, mode and contents, so that every target carries them as text. */
json_t *copied_files(const Lock *lock, Error *err);
/* Their paths, from the recipe's folder. */
bool copied_paths(const Lock *lock, Strings *paths, Error *err);
