/* The Python closures of a stack. */
#pragma once

#include "lock/lock.h"
#include "lock/uv.h"

/* Fills in the lock's Python sets. `kept` has the old pins of each set, which stay where they fit. */
bool lock_python(Lock *lock, const Uv *uv, const Stack *stack, const Pins kept[SET_COUNT], Error *err);

/* After a refusal: the requirement for torch or DeepSpeed that the index can't meet at all, or NULL. */
const char *unpublished_part(const Uv *uv, const Stack *stack);
/* The torch that the recipe's packages would take by themselves, if that is another than the stack's. */
const char *torch_for_packages(const Uv *uv, const Stack *stack, Pins kept);
