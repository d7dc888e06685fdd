/* The files that a Dockerfile and an Apptainer definition both build from. */
#pragma once

#include "render/render.h"

#define IMAGE_PREFIX "/opt/dsrecipe"
#define IMAGE_WHEELS IMAGE_PREFIX "/wheels"
#define IMAGE_BUILT IMAGE_PREFIX "/built"
/* Where a build looks for the compiled ops. */
#define CONTEXT_WHEELS "wheels"
/* Where a bundle has all that a build would download. */
#define CONTEXT_ARTIFACTS "artifacts"
#define BUNDLED_BASE "base"
/* The time of every file in an image, as lib.sh has it too. A lock's own date would move layers that have not changed.
 */
#define IMAGE_EPOCH "315532800"

bool context_add(const Plan *plan, Files *files, Error *err);
/* Appends the steps of one stage of an image: each one's title, command, paths, and whether it downloads. */
void context_steps(const Plan *plan, Stage stage, json_t *steps);
