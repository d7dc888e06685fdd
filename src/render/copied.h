/* The files that the recipe's `copy` names. They are the one thing that is rendered and not locked. */
#pragma once

#include "render/plan.h"

/* All of them as one text, so that every target carries them in the same way. No file where there are none. */
bool copied_files(const Lock *lock, File *file, Error *err);
/* Their paths, from the recipe's folder. */
bool copied_paths(const Lock *lock, Strings *paths, Error *err);
