/* What this machine is, as far as a recipe cares. */
#pragma once

#include "catalog/catalog.h"

/* Whatever is unknown, to the machine or to the catalog, is left empty. */
typedef struct {
    const Distro *distro;
    const Arch *arch;
    Strings gpus; /* as a recipe would name them */
    const char *driver;
} Host;

Host host_detect(const Catalog *catalog);
