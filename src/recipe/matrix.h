/* A recipe's file. With `matrix`, it stands for a recipe for each combination of the values there. */
#pragma once

#include "recipe/recipe.h"

typedef struct {
    const char *name;
    const char *settings; /* what tells it from the others, as "torch: 2.10, gpus: a100" */
    const Recipe *recipe; /* NULL where its keys don't go together */
    const char *why_not;
} Cell;

typedef struct {
    const char *name, *path;
    const Recipe *single; /* where the file has no `matrix`, and so no cells */
    VEC(Cell) cells;
} Matrix;

const Matrix *matrix_load(const char *path, const Catalog *catalog, Error *err);
/* The single recipe where `cell` is NULL. A cell's name may be given without the recipe's in front. */
const Recipe *matrix_recipe(const Matrix *matrix, const char *cell, Error *err);
