/* Names as people type them. */
#pragma once

#include "base/version.h"

const char *skip_punctuation(const char *text);
/* "Ubuntu 22.04" and "ubuntu2204" are one name. */
bool same_name(const char *a, const char *b);
bool answers_to(const char *id, Strings aliases, const char *name);
/* 128 is 12.8. */
bool parse_dotless(const char *digits, Version *version);
