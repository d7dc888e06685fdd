/* Two locks, explained for whoever must approve the change. */
#pragma once

#include "lockfile/lock.h"

/* Both give "" for locks that install the same. */
const char *diff_text(const Lock *old, const Lock *new);
const char *diff_markdown(const Lock *old, const Lock *new);
