#pragma once

/* A field of this machine's /etc/os-release, unquoted, or NULL. */
const char *os_release_value(const char *key);
