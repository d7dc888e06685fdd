#pragma once

#include "base/error.h"

/* 64 lowercase hex digits. */
const char *sha256_hex(const char *text);
const char *sha256_of_file(const char *path, Error *err);
bool is_sha256(const char *text);
