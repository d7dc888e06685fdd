/* As much TOML as pylock.toml files use: tables, arrays of tables, inline values and
 * one-line strings. Debian 12 packages no C library for it. */
#pragma once

#include "base/node.h"

Node *toml_parse(const char *text, const char *file, Error *err);
/* The value that the text starts with, whatever follows it. */
Node *toml_parse_value(const char *text, const char *file, Error *err);
