/* Two runs that would write the same files take turns. */
#pragma once

#include "base/error.h"

/* Waits until no other run has claimed this file or folder. The claim lasts as long as this process. */
bool claim(const char *path, Error *err);
