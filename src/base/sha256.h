#pragma once

#include <stdbool.h>

/* 64 lowercase hex digits. */
const char *sha256_hex(const char *text);
bool is_sha256(const char *text);
