/* NVIDIA's driver: the oldest that a stack runs on, and the one to install for it. */
#pragma once

#include "solve/rules.h"

typedef struct {
    Version oldest;
    Version floor; /* the same, by minor-version compatibility */
} DriverNeed;

DriverNeed driver_need(const Candidate *pick);
/* The oldest branch that compiles the PTX of a CUDA build. */
Version ptx_driver(const TorchBuild *build);

/* The rule for `install_driver: true`. */
bool driver_can_be_installed(const Candidate *pick, const Check *check, Why why);
/* For a stack that passed it. */
DriverInstall driver_install(const Candidate *pick);
