/* pip's requirements, read as far as the solver needs them. uv has the last word. */
#pragma once

#include "pyspec/names.h"
#include "pyspec/range.h"

typedef struct {
    const char *text;
    const char *name;  /* in its normal form; empty for an address that does not tell */
    Range range;       /* admits everything where the requirement is beyond this reader */
    const char *build; /* cu118 in torch==2.1.0+cu118; else NULL */
    const char *url;   /* of a git repository, a wheel or an archive; else NULL */
} Requirement;
typedef VEC(Requirement) Requirements;

Requirement requirement_parse(const char *text);
