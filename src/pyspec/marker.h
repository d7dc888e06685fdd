/* The marker after a requirement's semicolon, as far as the system alone decides it. uv has the last word. */
#pragma once

#include "base/node.h"

/* In this order, so that `and` is the lesser and `or` the greater. */
typedef enum { NEVER, PERHAPS, ALWAYS } Applies;

typedef struct {
    const Node *variables; /* a map from their names to their values */
    const char *machine;   /* NULL where `variables` has it */
    Version python;        /* may be empty */
} MarkerTarget;

/* PERHAPS where it hangs on what is not known, or is beyond this reader. */
Applies requirement_applies(const char *requirement, MarkerTarget target);
