/* The files that a Dockerfile and an Apptainer definition both build from. */
#pragma once

#include "render/render.h"

#define IMAGE_PREFIX "/opt/dsrecipe"
/* For the `owns` of a Target. */
#define CONTEXT_FILES "base.sh", ".gitignore", "steps/"

bool context_add(const Plan *plan, Files *files, Error *err);
/* Appends the steps of one stage of an image: each one's title, command, paths, and whether it downloads. */
void context_steps(const Plan *plan, Stage stage, json_t *steps);
