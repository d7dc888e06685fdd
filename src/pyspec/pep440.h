/* The order of Python packages' versions. */
#pragma once

#include <stdbool.h>

bool pep440_is_older(const char *a, const char *b);
