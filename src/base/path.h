#pragma once

const char *path_join(const char *folder, const char *name);
/* What `path` means where that file names it. */
const char *path_beside(const char *file, const char *path);
const char *path_folder(const char *path);
const char *path_name(const char *path);
const char *path_absolute(const char *path);
/* With no link in it; as it is if nothing is there. */
const char *path_real(const char *path);
/* How to get there from the folder, with no link in either. */
const char *path_relative(const char *folder, const char *path);
/* Of a file: URL. */
const char *file_url_path(const char *url);
