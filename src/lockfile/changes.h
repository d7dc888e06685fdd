/* How one lock differs from another, as data. */
#pragma once

#include "lockfile/lock.h"

typedef struct {
    const char *name;
    const char *old, *new;    /* NULL where it is not there; the same for a package whose files alone differ */
    const char *set;          /* of a package; NULL for a setting */
    const char *altered_file; /* one of a package's that kept its name and not its hash; or NULL */
} Difference;

typedef VEC(Difference) Differences;

/* Of two recipes' meanings. */
Differences recipe_changes(json_t *old, json_t *new);
Differences stack_changes(const Lock *old, const Lock *new);
Differences package_changes(const Lock *old, const Lock *new);
/* A line for each. */
Strings changes_text(Differences changes);
