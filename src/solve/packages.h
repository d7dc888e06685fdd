/* The recipe's requirements, constraints and overrides, as far as they bear on the stack. */
#pragma once

#include "solve/rules.h"

/* A line that counts. As in uv, an override takes the place of all requirements on its package, and of no constraint.
 */
typedef struct {
    const Requirement *requirement;
    bool is_installed;  /* and not only bounded, should something else bring it */
    bool is_overridden; /* so what torch pins for it does not count */
} Line;
typedef VEC(Line) Lines;

Lines lines_that_count(const Recipe *recipe);
void add_package_checks(Checks *checks, const Recipe *recipe);
/* Adds what this torch asks of other packages to the stack's constraints. */
void constrain_packages(Stack *stack);
/* What it pins for that package, or NULL. */
const Requirement *torch_pin(const Torch *torch, const char *name);
