/* What the runtime is told of the finished environment. */
#pragma once

#include "render/plan.h"

#define ENVIRONMENT_CONFIG "environment.json"
#define ENVIRONMENT_LOCK "environment.lock"

/* The recipe's variables, commands and files, and what the op test holds the environment to. */
File environment_config(const Lock *lock, json_t *copied);
/* The lock that travels in the environment, for `check`. */
File environment_lock(const Lock *lock);
/* What tells torch or DeepSpeed of the hardware, as NAME=VALUE. */
Strings hardware_variables(const Lock *lock);
/* The CUDA version of a torch that the machine may have already, or NULL where none is adopted. */
const char *cuda_to_adopt(const LockedStack *stack);
