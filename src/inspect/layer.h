/* One layer of an image, boiled down to what it changes among the files that matter. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "inspect/tree.h"

typedef struct {
    const char *path, *hard_link_to;
    Inode inode;
} Change;

typedef struct {
    VEC(Change) changes;
    Strings removed, emptied; /* by whiteouts, in the layers below */
    const char *damage;       /* if it is no whole tar file */
} Layer;

/* A reader of tar files, plain or compressed. It starts no other program. */
#define SCOPED_TAR __attribute__((cleanup(tar_close))) struct archive *
struct archive *tar_open(void);
void tar_close(struct archive **tar);
const char *tar_complaint(struct archive *tar);
/* "/a/b" for "./a//b/". */
const char *tar_path(const char *name);

/* Libraries pass through the file `spool`, one at a time. Fails only for this machine's reasons. */
bool layer_read(struct archive *tar, int spool, Layer *layer, Error *err);
void layer_apply(const Layer *layer, Tree *tree);
