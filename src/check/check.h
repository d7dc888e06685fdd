/* Running the op test in an image or an environment. */
#pragma once

#include "base/json.h"
#include "image/engine.h"

typedef struct {
    bool ok;
    json_t *json;     /* ok, gpu, versions, ops and findings */
    const char *text; /* the same for people, worded by the test itself */
} Report;

/* These fail only if the test could not be started. One that dies is a report that is not ok. */
bool check_image(Engines candidates, const char *image, bool require_gpu, Report *report, Error *err);
bool check_sif(const char *path, bool require_gpu, Report *report, Error *err);
bool check_python(const char *python, bool require_gpu, Report *report, Error *err);

const char *report_junit(const Report *report);
