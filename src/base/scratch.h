/* Temporary files, under TMPDIR. */
#pragma once

#include "base/error.h"

/* A private folder that goes with its scope:  SCRATCH dir = scratch_make(err); */
#define SCRATCH __attribute__((cleanup(scratch_remove))) const char *
const char *scratch_make(Error *err);
void scratch_remove(const char **folder);

/* An empty file with no name, or -1. */
int scratch_file(Error *err);
