/* The runtime reports findings where there is no catalog, so it carries the words of those that it can make. */
#pragma once

#include "findings/finding.h"

/* Under each part that observations.yaml names, its observations: id, cause, fix and errors, with {holes} for details.
 * An overlay has no say in them, so they are the same for every recipe. */
json_t *runtime_words(const Catalog *catalog);
