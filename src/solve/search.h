/* Finding the most preferred candidate that passes every check. */
#pragma once

#include "solve/options.h"

/* The first time that a check failed. */
typedef struct {
    const Check *check; /* NULL where a choice had no value at all */
    Choice choice;
    const char *text;
} Clash;
typedef VEC(Clash) Clashes;

typedef struct {
    Candidate candidate;
    Options options;
    Checks checks[CHOICE_COUNT]; /* each under the last choice that it reads */
    size_t taken[CHOICE_COUNT];  /* the index of each choice's value */
    Clashes *clashes;            /* where to note failures, or NULL */
} Search;

Search search_prepare(const Recipe *recipe, Hints hints);
/* On success the candidate is whole. Applies the recipe's `compat`. */
bool search_run(Search *search);
/* After a success: what keeps this value of a choice from joining the choices before it. */
const char *search_objection(const Search *search, Choice choice, size_t index);

bool is_solvable(const Recipe *recipe, Hints hints);
