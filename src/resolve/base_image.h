/* Which image the lock's is built on. */
#pragma once

#include "resolve/resolve.h"

typedef struct {
    const char *name;         /* BOOTSTRAP_BASE, or with its digest */
    const char *library_path; /* as LockedStack has it */
    const char *cuda;         /* the toolkit that it says it has, if the registry was asked; else NULL */
} BaseImage;

bool base_image_choose(const Recipe *recipe, Relock relock, BaseImage *base, Error *err);
/* Refuses a stack that takes the base's toolkit to be another than it is. */
bool base_image_fits(const BaseImage *base, const LockedStack *stack, Error *err);
