/* Running a function in a copy of this process, while the caller goes on. Only its text and its files come back. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef const char *Work(const void *context, Error *err);

/* A zeroed one is not running. */
typedef struct {
    pid_t process;
    int result;
} Worker;

bool worker_start(Worker *worker, Work *work, const void *context, Error *err);
/* What the function gave, or NULL and its error. */
const char *worker_finish(Worker *worker, Error *err);
/* As Ctrl-C would, so that it tidies up. */
void worker_cancel(Worker *worker);
