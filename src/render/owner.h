/* Which recipe a rendered folder belongs to. */
#pragma once

#include "render/record.h"

/* How the folder's record names the recipe's file. Under images/, it is the path from the folder that holds images/.
 * A path to any other place would differ between machines, so there it is the file's name. */
const char *owner_spelling(const char *recipe_path, const char *folder);
/* Whether the folder, whose record is `found`, belongs to another recipe than the one that would record `ours`. */
bool is_owned_by_another(const char *folder, const Record *found, const Record *ours, const char *recipe_path);
/* Absolute and with no link in it, even if the folder has yet to be made. */
const char *folder_real(const char *folder);
