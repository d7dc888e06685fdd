/* The keys under `slurm`, which take what sbatch's options of those names take. */
#pragma once

#include "recipe/keys.h"

KeyReader read_slurm_partition, read_slurm_account, read_slurm_time;
