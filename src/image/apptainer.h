/* How Apptainer is started on this machine. */
#pragma once

#include "base/error.h"

/* The words that come before its subcommand. */
bool apptainer_command(Strings *command, Error *err);
