/* The runtime reports findings where there is no catalog, so it carries the words of those that it can make. */
#pragma once

#include "findings/finding.h"

/* For `part`, as observations.yaml names it: each observation's id, cause, fix and errors, with {holes} for details.
 * An overlay has no say in them, so they are the same for every recipe. */
json_t *runtime_words(const char *part);
