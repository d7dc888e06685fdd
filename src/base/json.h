/* jansson, allocating from the arena: reference counts can be ignored. */
#pragma once

#include <jansson.h>

#include "base/text.h"

json_t *json_strings(Strings list);
/* The string under that key, or NULL. */
const char *json_text_at(const json_t *object, const char *key);
const char *json_pretty(const json_t *value);
