/* What tells a fixed recipe from the one that was written, as changes and in words. */
#pragma once

#include "solve/solve.h"

/* `split` is the advice for a change to `gpus`, where there is a better one than to drop some. It may be NULL. */
Fix fix_between(const Recipe *wanted, const Recipe *fixed, const char *split);
/* Whether it takes an edit to a file that may well be somebody else's, or that a tool writes. */
bool edits_a_project(const Recipe *wanted, const Recipe *fixed);
