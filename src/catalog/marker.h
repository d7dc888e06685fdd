/* The marker after a requirement's semicolon, as far as the system alone decides it. uv has the last word. */
#pragma once

#include "catalog/catalog.h"

/* In this order, so that `and` is the lesser and `or` the greater. */
typedef enum { NEVER, PERHAPS, ALWAYS } Applies;

/* PERHAPS where it hangs on the version of Python, say, or is beyond this reader. */
Applies requirement_applies(const char *requirement, const Catalog *catalog, const Distro *distro, const Arch *arch);
