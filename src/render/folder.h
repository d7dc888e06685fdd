/* Rendered files on disk. Only bytes that dsrecipe is known to have written are replaced or removed. */
#pragma once

#include "render/plan.h"
#include "render/record.h"

/* Git ignores it. It gets a copy of each file that is replaced or removed although its bytes are unknown. */
#define BACKUP_FOLDER ".dsrecipe-backup"

/* What one folder is to hold. With no files and no targets, it is emptied. */
typedef struct {
    const char *folder, *recipe_path;
    Record record; /* without the checksums */
    Files files;
    Sources *sources; /* or NULL */
    bool has_archive; /* of those */
    bool is_partial;  /* the folder's other files stay: one cell is writing to its matrix's folder */
} Placed;

typedef VEC(Placed) Placements;

/* Before the umask. */
mode_t placed_mode(const Placed *placed, File file);
/* Its files of text and their record, for a folder that starts out empty. */
Files placed_files(const Placed *placed);
/* Where the folders differ from that: files that are missing, changed or left over. Those that git ignores may be
 * missing, as in a fresh clone. */
Strings placements_drift(Placements placements);
/* Changes no file if that would lose an edit, a user's file or another recipe's folder, unless it is forced. */
bool placements_write(Placements placements, bool is_forced, Error *err);
