/* A process that waits for dsrecipe to end, and tidies up if that was killed outright. */
#pragma once

#include <sys/types.h>

/* Before there is something to guard, and before a fork, so that the copy shares the guard. */
void guard_start(void);
/* Waits until it has gone. */
void guard_dismiss(void);

/* A process group to end, and a file or a folder to remove, unless they are forgotten first. */
void guard_group(pid_t group);
void guard_forget_group(pid_t group);
/* A path that starts so and that nobody has. It is guarded before it exists, so no moment is unwatched. */
const char *guarded_path(const char *start);
void guard_forget_path(const char *path);
