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
/* For the lines on torch and DeepSpeed themselves. They go first, so that other checks speak of releases that are
 * wanted. */
void add_version_checks(Checks *checks, const Recipe *recipe);
/* For what follows from the other lines. */
void add_package_checks(Checks *checks, const Recipe *recipe);
/* Adds what this torch asks of other packages to the stack's constraints. */
void constrain_packages(Stack *stack);
/* What it pins for that package, or NULL. */
const Requirement *torch_pin(const Torch *torch, const char *name);
/* A line on that companion of torch's which excludes its release for the stack's torch, or NULL. */
const Requirement *line_for_another_torch(const Candidate *pick, const char *name);
