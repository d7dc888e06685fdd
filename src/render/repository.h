/* What git knows of a folder, beyond its .gitignore files. */
#pragma once

#include "base/json.h"
#include "render/ignore.h"

/* A bundle has no repository, so this file beside its recipe lists what was tracked although it is ignored. */
#define TRACKED_FILE ".dsrecipe-tracked"

/* The top of the repository that this absolute path lies in, or NULL. */
const char *repository_of(const char *folder);
/* Gives the patterns that the user and the repository have outside its files. Adds to the keys of `tracked` the
 * absolute paths that git tracks although they match a pattern, and their folders. */
bool repository_read(const char *top, Patterns *patterns, json_t *tracked, Error *err);
/* The same from a list of the paths within `folder`, each ended by a NUL. */
bool tracked_read(const char *list, const char *folder, json_t *tracked, Error *err);
