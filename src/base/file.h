/* Reading files and folders. write.h has the writing. */
#pragma once

#include "base/error.h"

bool file_exists(const char *path);
/* The whole file, NUL-terminated. `size` may be NULL. */
char *file_read(const char *path, size_t *size, Error *err);
/* One that a person may have saved on any system, as text_decoded gives it. Fails on bytes that are not valid in
 * its encoding, and on a merge conflict. */
char *file_read_text(const char *path, Error *err);
/* Whether the file exists and holds exactly this text. */
bool file_holds(const char *path, const char *text);

bool folder_exists(const char *path);
bool folder_make(const char *path, Error *err);
/* Names in sorted order; none if the folder can't be read. */
Strings folder_list(const char *path);
/* The files at any depth, by their paths from the folder. */
Strings folder_files(const char *path);
/* A file, or a folder with all that is in it, as far as that can be done. */
void remove_all(const char *path);

/* A descriptor that is closed with its scope. */
#define SCOPED_FD __attribute__((cleanup(fd_close))) int
void fd_close(int *fd);
