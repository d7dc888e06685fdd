#pragma once

/* A field of this machine's os-release, unquoted, or NULL. As in bootstrap.sh, DSRECIPE_OS_RELEASE names another. */
const char *os_release_value(const char *key);
