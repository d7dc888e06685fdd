/* Limits on whatever grows from outside input. All are far above real use, and docs/limits.md states them. */
#pragma once

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_CHILD_OUTPUT_BYTES = 64 << 20,
    MAX_PAGE_BYTES = 64 << 20,
    MAX_NESTING = 32,
    MAX_NODES = 200000,   /* in one document, counting an alias as all that it stands for */
    BYTES_PER_NODE = 128, /* a longer text counts as several */
    MAX_MAP_KEYS = 10000,
    MAX_NAME_LENGTH = 64,
    MAX_ITEMS = 2000,              /* under one key of a recipe */
    MAX_VALUE_BYTES = 4 << 10,     /* of one of those */
    MAX_COMMAND_BYTES = 64 << 10,  /* and of one under `run` or `env` */
    MAX_INCLUDED_FILES = 200,      /* requirements files, in one recipe */
    MAX_INCLUDED_BYTES = 16 << 20, /* of all those together */
    MAX_CELLS = 2000,
    MAX_COMMITTED_BYTES = 1 << 20, /* of a `copy` that travels as text, in files that are committed */
    MAX_CARRIED_BYTES = 8 << 20,   /* of an archive of the user's files that travels inside bootstrap.sh */
    MAX_SOURCES = 1000000,         /* files and folders in such an archive */
    MAX_LINKS_FOLLOWED = 8,        /* one within another */
};
