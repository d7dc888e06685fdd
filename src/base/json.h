/* jansson, allocating from the arena: reference counts can be ignored. */
#pragma once

#include <jansson.h>

#include "base/text.h"

json_t *json_strings(Strings list);
/* The strings in an array. */
Strings json_texts(const json_t *array);
/* For text from outside: what is not UTF-8, or would steer a terminal, becomes a question mark. */
const char *printable(const char *text);
json_t *json_printable(const char *text);
/* The string under that key, or NULL. */
const char *json_text_at(const json_t *object, const char *key);
const char *json_pretty(const json_t *value);
