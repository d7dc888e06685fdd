/* A look at the text of setup.py or setup.cfg. It only guides a choice: `lock` asks the build backend. */
#pragma once

#include "base/node.h"

/* A map from each extra to a list of the strings in its value. */
const Node *script_extras(const char *script);
const Node *cfg_extras(const char *cfg);
/* The strings in the value of install_requires. */
Strings script_requires(const char *script);
bool script_imports_torch(const char *script);
