/* pip's requirements: PEP 508's, and addresses with no name. uv has the last word on whether one is well formed. */
#pragma once

#include "pyspec/names.h"
#include "pyspec/specifier.h"

typedef struct {
    const char *text;
    const char *name;       /* in its normal form; empty for an address that does not tell */
    Strings extras;         /* in their normal form */
    const char *specifiers; /* as ">=2.4.0a0,<2.6"; empty for none; as they were written where they are malformed */
    const char *marker;     /* NULL for none */
    Range range;            /* admits everything where there is a marker, or the specifiers are malformed */
    const char *build;      /* cu118 in torch==2.1.0+cu118; else NULL */
    const char *url;        /* of a git repository, a wheel or an archive; else NULL, also for NAME @ ./PATH */
} Requirement;
typedef VEC(Requirement) Requirements;

Requirement requirement_parse(const char *text);
/* By its specifiers alone, and pre-releases count. Malformed ones admit everything. */
bool requirement_admits(const Requirement *requirement, const char *version);
/* The semicolon that starts its marker, or NULL. */
const char *requirement_semicolon(const char *text);
/* What a Requires-Dist line asks for when its package is installed with those extras: the line, with no comparison of
 * `extra` left in its marker. NULL where it can then never apply. */
const char *requirement_for_extras(const char *text, Strings extras);
