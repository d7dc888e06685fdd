/* What the runtime is told of the finished environment. */
#pragma once

#include "render/plan.h"

#define ENVIRONMENT_CONFIG "environment.json"
#define ENVIRONMENT_LOCK "environment.lock"

/* The recipe's variables, commands and files, and what the op test holds the environment to. */
File environment_config(const Lock *lock, const Sources *sources);
/* Of those, the part that macOS and Windows need too. */
json_t *own_steps_json(const Lock *lock, const Sources *sources);
/* In sha256sum's format. */
File sources_checksum(const Sources *sources);
/* The recipe's variables, as NAME=VALUE: those that extend the machine's, or the others. */
Strings own_variables(const Lock *lock, bool extending);
/* The lock that travels in the environment, for `check`. */
File environment_lock(const Lock *lock);
/* What tells torch or DeepSpeed of the hardware, as NAME=VALUE. */
Strings hardware_variables(const Lock *lock);
/* The CUDA version of a torch that the machine may have already, or NULL where none is adopted. */
const char *cuda_to_adopt(const LockedStack *stack);
