/* The marker after a requirement's semicolon, as far as what is known of the target decides it. */
#pragma once

#include "base/node.h"

/* In this order, so that `and` is the lesser and `or` the greater. */
typedef enum { NEVER, PERHAPS, ALWAYS } Applies;

typedef struct {
    const Node *variables; /* a map from their names to their values */
    const char *machine;   /* NULL where `variables` has it */
    Version python;        /* CPython's; may be empty, or lack its last part */
} MarkerTarget;

/* PERHAPS where it hangs on what is not known, or is malformed, which is for uv to say. No extra is asked for. */
Applies marker_applies(const char *marker, MarkerTarget target);
Applies requirement_applies(const char *requirement, MarkerTarget target);
/* What is left of it for a package that is installed with those extras: empty if it always holds, NULL if never. */
const char *marker_for_extras(const char *marker, Strings extras);
