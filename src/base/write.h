/* Writing files. Each is replaced whole or not at all, and missing folders are made. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Leaves a file that is already right untouched. A device or a pipe, such as /dev/stdout, is written to. */
bool file_write(const char *path, const char *text, mode_t mode, Error *err);
/* The bytes of another file, of any size. */
bool file_copy(const char *from, const char *to, Error *err);
/* A hard link where that can be, and else a copy. */
bool file_link(const char *from, const char *to, Error *err);
/* Fails if the path is taken. */
bool file_create(const char *path, const char *text, Error *err);

/* Files that belong together. All are written out before any takes its place, so a full disk changes none. */
typedef struct {
    const char *path, *sibling;
} Draft;
typedef VEC(Draft) Drafts;

#define SCOPED_DRAFTS(name) __attribute__((cleanup(drafts_discard))) Drafts name = {0}
bool drafts_add(Drafts *drafts, const char *path, const char *text, mode_t mode, Error *err);
bool drafts_commit(Drafts *drafts, Error *err);
void drafts_discard(Drafts *drafts);

/* These two write in place. The first is for a scratch folder: any bytes, readable by us alone. */
bool file_write_bytes(const char *path, const char *bytes, size_t size, Error *err);
bool write_all(int fd, const char *bytes, size_t size);
