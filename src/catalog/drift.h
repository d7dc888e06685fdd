/* Holding the catalog against PyTorch's index. */
#pragma once

#include "catalog/catalog.h"

/* A line for each build that only one of the two has, and for each Python that the catalog promises in vain.
 * DSRECIPE_PYTORCH_MIRROR names a mirror. */
bool catalog_drift(const Catalog *catalog, Strings *drift, Error *err);
