/* pip requirements, read as far as the solver needs them. uv has the last word. */
#pragma once

#include "base/version.h"

typedef struct {
    const char *text;
    const char *name; /* in its normal form */
    Range range;      /* admits everything where the requirement is beyond this reader */
} Requirement;

Requirement requirement_parse(const char *text);
/* Lowercase, with each run of dots, underscores and dashes as one dash. */
const char *package_name_normal(const char *name);
