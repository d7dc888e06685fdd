/* The lines of pip's requirements files. */
#pragma once

#include "base/node.h"

/* A list of texts that know their places. Continued lines are joined, and comments are dropped.
 * It ends early where there are more than MAX_ITEMS. */
const Node *requirement_lines(const char *text, const char *path);
/* --name=VALUE, --name VALUE, -xVALUE or -x VALUE. Else NULL. `letter` may be NULL. */
const char *option_value(const char *line, const char *name, const char *letter);

/* The files that have been read for one recipe. */
typedef struct {
    Strings paths;
    size_t bytes;
} Included;

/* The lines of the file that is named at that place, which lies within `depth` others. */
const Node *requirements_include(Included *included, const Node *named_at, const char *name, int depth, Error *err);
