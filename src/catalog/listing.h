/* The catalog as tables, for people and for scripts. */
#pragma once

#include "base/json.h"
#include "catalog/catalog.h"

/* A map from each table's name to its rows. A row maps columns to a string, a list of strings or null,
 * and ends with `unconfirmed` and `source`. */
json_t *catalog_listing(const Catalog *catalog);
