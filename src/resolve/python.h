/* The Python closures of a stack. */
#pragma once

#include "lockfile/lock.h"
#include "resolve/uv.h"

/* Fills in the stack's Python sets. `kept` has the old pins of each set, which stay where they fit. */
bool lock_python(Lock *lock, const Uv *uv, const Stack *stack, const Pins kept[SET_COUNT], Error *err);

/* After a refusal: the requirement for torch or DeepSpeed that the index can't meet at all, or NULL. */
const char *unpublished_part(const Uv *uv, const Stack *stack);

/* The stack's requirements, and more. */
Resolution stack_resolution(const Stack *stack, Strings more, Pins preferred);
/* What a resolution adds to the environment, or changes in it. */
Pins beyond_stack(const Stack *stack, Pins resolved, Pins environment);
bool lock_beyond(PinSet *set, const Uv *uv, const Stack *stack, Resolution resolution, Pins environment, Error *err);
