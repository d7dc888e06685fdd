/* libarchive's functions, by their names without archive_ in front. None may be called before libarchive_load. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

// clang-format off
#define LIBARCHIVE_FUNCTIONS(X) \
    X(entry_filetype) X(entry_free) X(entry_hardlink) X(entry_new) X(entry_pathname) X(entry_set_mode) \
    X(entry_set_mtime) X(entry_set_pathname) X(entry_set_size) X(entry_size) X(entry_symlink) X(error_string) \
    X(read_data) X(read_data_block) X(read_free) X(read_new) X(read_next_header) X(read_open) \
    X(read_support_filter_bzip2) X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) \
    X(read_support_format_empty) X(read_support_format_tar) X(set_error) X(write_close) X(write_data) \
    X(write_free) X(write_header) X(write_new) X(write_open_fd) X(write_set_format_pax_restricted) \
    X(read_open_filename) X(read_support_format_zip) X(write_add_filter_gzip) X(write_set_options)
// clang-format on

#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);
extern struct Libarchive {
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
} libarchive;

bool libarchive_load(Error *err);
