/* Of all that a search ran into, the few rules that really stand in the way. */
#pragma once

#include "solve/search.h"

/* For a search that fails. Without any one of these checks, the rest would let a stack through. */
Clashes blame_failure(const Search *search);
/* After a success: what keeps this value of a choice from joining the choices before it, or NULL. */
const char *blame_option(const Search *search, Choice choice, size_t index);
