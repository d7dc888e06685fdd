/* Dotted release numbers, and ranges of them. */
#pragma once

#include "base/text.h"

enum { VERSION_PARTS = 4 };

/* A zeroed Version stands for "none". */
typedef struct {
    int part[VERSION_PARTS];
    int length;
    const char *text; /* as it was written */
} Version;

typedef VEC(Version) Versions;

bool version_parse(const char *text, Version *version);
/* Missing parts count as zero, so 13 equals 13.0. */
int version_compare(Version a, Version b);
/* Whether the version is in that series: 2.10.1 is in 2 and in 2.10. */
bool version_in_series(Version version, Version series);
/* The first parts only. */
Version version_cut(Version version, int length);

static inline bool version_equal(Version a, Version b)
{
    return version_compare(a, b) == 0;
}

static inline bool version_less(Version a, Version b)
{
    return version_compare(a, b) < 0;
}

bool versions_have(Versions list, Version version);
Strings versions_text(Versions list);
/* Oldest first, with no repeats. */
Versions versions_as_set(Versions list);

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
