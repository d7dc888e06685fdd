/* DeepSpeed from an address of its own: a git repository or an archive. */
#pragma once

#include "resolve/uv.h"

/* A copy whose fork is at one commit, and whose catalog has that release of DeepSpeed alone. The commit in `kept`
 * stays. A recipe with no fork comes back as it is. */
const Recipe *recipe_with_fork(const Recipe *recipe, const Uv *uv, Pins kept, Error *err);

/* From uv's pin of such a recipe's fork to the lock's, which has the address as the recipe gives it. */
Pin fork_pin(const Candidate *pick, Pin resolved);
