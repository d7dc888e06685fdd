/* Ranges of versions, in pip's notation. */
#pragma once

#include "base/node.h"

typedef enum { BOUND_SERIES, BOUND_NOT_SERIES, BOUND_BELOW, BOUND_AT_MOST, BOUND_ABOVE, BOUND_AT_LEAST } BoundKind;

typedef struct {
    BoundKind kind;
    Version version;
} Bound;

/* All of its bounds hold. A zeroed Range admits everything. */
typedef VEC(Bound) Range;

/* pip's operators, between commas. A bare or == version means its whole series: 2.10 admits 2.10.1. */
bool range_parse(const char *text, Range *range);
bool range_admits(Range range, Version version);
const char *range_text(Range range);
bool ranges_overlap(Range a, Range b);
NodeReader read_range;
