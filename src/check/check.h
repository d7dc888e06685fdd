/* Inspecting an image or an environment, and running the op test in it. */
#pragma once

#include "check/report.h"
#include "image/engine.h"

typedef struct {
    const Lore *lore;
    bool require_gpu;
} Check;

/* These fail only if the check could not be started. A Python that dies is a report that is not ok. */
bool check_image(Engines candidates, const char *image, const Check *check, Report *report, Error *err);
bool check_sif(const char *path, const Check *check, Report *report, Error *err);
bool check_python(const char *python, const Check *check, Report *report, Error *err);
/* `image` may be NULL where the archive has only one. */
bool check_archive(const char *path, const char *image, const Check *check, Report *report, Error *err);
