/* Files and paths. A file is replaced whole or not at all. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool file_exists(const char *path);
/* The whole file, NUL-terminated. `size` may be NULL. */
char *file_read(const char *path, size_t *size, Error *err);
/* Whether the file exists and holds exactly this text. */
bool file_holds(const char *path, const char *text);
/* Makes missing folders, and leaves a file that is already right untouched. */
bool file_write(const char *path, const char *text, mode_t mode, Error *err);
/* Like file_write, for the bytes of another file, of any size. */
bool file_copy(const char *from, const char *to, Error *err);
/* A hard link where that can be, and else a copy. */
bool file_link(const char *from, const char *to, Error *err);
/* Like file_write, but fails if the path is taken. */
bool file_create(const char *path, const char *text, Error *err);
/* For a scratch folder: any bytes, readable by us alone. */
bool file_write_bytes(const char *path, const char *bytes, size_t size, Error *err);
bool write_all(int fd, const char *bytes, size_t size);

bool folder_exists(const char *path);
bool folder_make(const char *path, Error *err);
/* Names in sorted order; none if the folder can't be read. */
Strings folder_list(const char *path);
/* The files at any depth, by their paths from the folder. */
Strings folder_files(const char *path);

const char *path_join(const char *folder, const char *name);
/* What `path` means where that file names it. */
const char *path_beside(const char *file, const char *path);
const char *path_folder(const char *path);
const char *path_name(const char *path);
const char *path_absolute(const char *path);
/* With no link in it; as it is if nothing is there. */
const char *path_real(const char *path);

/* A private temporary folder that goes with its scope:  SCRATCH dir = scratch_make(err); */
#define SCRATCH __attribute__((cleanup(scratch_remove))) const char *
const char *scratch_make(Error *err);
void scratch_remove(const char **folder);

/* A descriptor that is closed with its scope. */
#define SCOPED_FD __attribute__((cleanup(fd_close))) int
void fd_close(int *fd);
/* An empty temporary file with no name, or -1. */
int scratch_file(Error *err);
