/* As much TOML as pylock.toml files use: tables, arrays of tables, inline values and
 * one-line strings. Debian 12 packages no C library for it. */
#pragma once

#include "base/node.h"

Node *toml_parse(const char *text, const char *file, Error *err);
