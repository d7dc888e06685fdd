/* The first recipe of a machine and a project. */
#pragma once

#include "doctor/host.h"

/* Its text, which is a valid recipe at that path. It looks for whatever files of the project the host does not name,
 * and says what it took and what it left. */
const char *draft_recipe(const char *path, const Catalog *catalog, Host host, Error *err);
