/* What only uv can tell of a project: the dependencies in a setup.py or a uv.lock, its version and its build tools. */
#pragma once

#include "resolve/uv.h"

/* The recipe, read again with the answers to its questions. It runs the projects' build backends, as pip would.
 * `packages_only` leaves open those that decide no package. */
const Recipe *recipe_with_answers(const Recipe *recipe, const Uv *uv, bool packages_only, Error *err);
/* The same for a command that has no uv open, and opens one only if it must. */
const Recipe *recipe_with_packages(const Recipe *recipe, Error *err);
