/* JSON as people write it, by the rules of Hjson: with comments, and with commas and quotes left to taste. */
#pragma once

#include "base/node.h"

/* Of a repeated key the last counts, as in Python's json. */
Node *hjson_parse(const char *text, const char *file, Error *err);
