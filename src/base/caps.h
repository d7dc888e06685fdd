/* Limits on whatever grows from outside input. All are far above real use. */
#pragma once

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_CHILD_OUTPUT_BYTES = 64 << 20,
    MAX_PAGE_BYTES = 64 << 20,
    MAX_NESTING = 32,
    MAX_NODES = 500000, /* in one document, counting an alias as all that it stands for */
    MAX_MAP_KEYS = 10000,
    MAX_NAME_LENGTH = 64,
    MAX_INCLUDED_FILES = 200, /* requirements files, in one recipe */
    MAX_CELLS = 2000,
    MAX_COPIED_BYTES = 8 << 20,
};
