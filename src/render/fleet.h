/* What goes into which folder: one rendering for a recipe, and for a matrix one for each cell. */
#pragma once

#include "render/render.h"

typedef struct {
    const char *folder;
    Rendering rendering;
} Placed;

typedef VEC(Placed) Placements;

/* A cell's folder lies in `folder`. Those of cells that are gone get renderings with no files, which empty them. */
bool render_fleet(const char *name, Locks cells, RenderRequest request, const char *folder, Placements *placements,
                  Error *err);
