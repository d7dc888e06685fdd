/* The values that each choice may take, most preferred first. */
#pragma once

#include "solve/rules.h"

typedef struct {
    const Torch *torch;
    const TorchBuild *build;
} TorchOption;

typedef VEC(Tool) Tools;

/* Only what the recipe's own pins and the hints allow. */
typedef struct {
    VEC(TorchOption) torches;
    VEC(const DeepSpeed *) deepspeeds;
    VEC(const Toolkit *) toolkits;
    Version toolkits_sorted_for;
    VEC(ToolkitSource) sources;
    Tools pythons[2], gccs[2]; /* indexed by whether the toolkit is conda-forge's */
} Options;

Options options_for(const Recipe *recipe, Hints hints);

/* Sets the choice to its index-th value, given the choices before it. False past the last. */
bool option_take(Options *options, Choice choice, size_t index, Candidate *candidate);
/* The earlier choices that decide which values a choice has. */
Choices options_depend_on(Choice choice);
/* Why a choice has no value at all. */
const char *no_option_reason(const Recipe *recipe, Choice choice);
