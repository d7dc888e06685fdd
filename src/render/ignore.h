/* The patterns of .gitignore and .dockerignore. A path is given as the parts of its absolute name. */
#pragma once

#include "base/error.h"

/* The newest comes first, as the last pattern that matches decides. NULL has none. */
typedef struct Pattern Pattern;
typedef const Pattern *Patterns;

/* Add that file's patterns, which are relative to `folder`. A file that is not there has none. */
bool gitignore_read(Patterns *patterns, const char *path, Strings folder, Error *err);
bool dockerignore_read(Patterns *patterns, const char *path, Strings folder, Error *err);

/* Git doesn't look into a folder that it ignores, so this is for a path whose folder is not ignored. */
bool git_ignores(Patterns patterns, Strings path, bool is_folder);
bool docker_ignores(Patterns patterns, Strings path);
/* Whether an exception may take back something within that folder, as Docker allows. */
bool docker_may_except(Patterns patterns, Strings folder);

/* All but those that would leave out this folder, or one that it lies in. */
Patterns patterns_sparing(Patterns patterns, Strings folder);
