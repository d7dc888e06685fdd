/* The user's files as a tar file, which is never held whole. The same files give the same bytes. */
#pragma once

#include <archive.h>

#include "base/write.h"
#include "render/sources.h"

/* Sets its hash and its size, and writes nothing. Fails if a file holds a private key or a token. */
bool archive_measure(Sources *sources, Error *err);
/* These two fail if a file has changed since then. */
bool archive_draft(Sources *sources, const char *path, Drafts *drafts, Error *err);
/* In lines, for a small one. */
const char *archive_base64(const Sources *sources, Error *err);

/* One member, for any tar file. */
bool tar_add_header(struct archive *tar, const char *name, const Source *source, Error *err);
bool tar_add(struct archive *tar, const char *name, const Source *source, Error *err);
