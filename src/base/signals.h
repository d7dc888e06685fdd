/* Being told to stop, and telling others. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* After this, Ctrl-C and its kin end the running child and make its call fail, so that the command unwinds. */
void signals_catch(void);
/* The signal that was caught, or 0. */
int caught_signal(void);
/* Fails once a signal has been caught. */
bool uninterrupted(Error *err);

/* Asks a process group to end, and after a while kills what is left of it and of its leader's descendants. */
void group_stop(pid_t group);
