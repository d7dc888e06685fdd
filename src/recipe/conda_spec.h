/* conda's way to ask for a package: [CHANNEL::]NAME[VERSION[=BUILD]], or the same with spaces. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *channel; /* or NULL */
    const char *name;
    const char *version; /* with an operator on each clause, as pip writes them; empty for any */
    const char *build;   /* or NULL */
} CondaSpec;
typedef VEC(CondaSpec) CondaSpecs;

bool conda_spec_parse(const char *text, CondaSpec *spec);
/* For a conda client, and so without its channel. */
const char *conda_spec_text(CondaSpec spec);
/* Whether the version has a | in it, which pip lacks. */
bool has_alternatives(CondaSpec spec);

/* Of one in a form that we don't read, there is only the name. */
CondaSpecs conda_specs_in(Strings texts);
/* Sorted, with no repeats. */
Strings conda_spec_names(CondaSpecs specs);
