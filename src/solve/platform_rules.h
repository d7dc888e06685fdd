/* The rules that hold system, accelerator and framework together, where those are not Linux, CUDA and torch. */
#pragma once

#include "solve/rules.h"

void add_platform_checks(Checks *checks, const Recipe *recipe);
