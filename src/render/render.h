/* From a lock to files that build without dsrecipe. The same lock gives the same bytes anywhere. */
#pragma once

#include "render/plan.h"

typedef struct {
    const char *name;
    bool (*render)(const Plan *plan, Files *files, Error *err);
    /* The files that it may write, as paths or as folders with a slash at the end. */
    const char *owns[12];
} Target;

extern const Target docker_target, script_target, apptainer_target, slurm_target, cloud_init_target, desktop_target,
    bake_target;

typedef struct {
    Files files;
    Strings owned;
} Rendering;

typedef struct {
    Strings targets;
    const char *script_url;
} RenderRequest;
#define TARGETS(...) ((RenderRequest){.targets = STRINGS(__VA_ARGS__)})

Strings target_names(void);
/* What any target may write. */
Strings all_owned(void);
/* What gives the files that are in that folder. */
RenderRequest request_rendered_in(const char *folder);
/* No targets stand for those that suit the lock. User data holds the script's hash, so any
 * that is in the folder is rendered along with the script. */
RenderRequest request_completed(RenderRequest request, const Lock *lock, const char *folder);
bool render(const Lock *lock, RenderRequest request, Rendering *rendering, Error *err);
/* Fails for macOS and Windows. `what` is such as "an image". */
bool require_linux(const Lock *lock, const char *what, Error *err);
/* NULL where the user data is not ours. */
const char *script_url_in(const char *user_data);

/* images/NAME, or images/MATRIX/NAME. */
const char *default_folder(const Lock *lock);
/* The name that `build` gives the image. */
const char *default_tag(const Lock *lock);
/* Adds a file, unless it is there already. */
void files_add(Files *files, File file);
/* Adds NAME, from templates/FOLDER/NAME.in. */
bool files_add_rendered(Files *files, const char *folder, const char *name, const json_t *values, Error *err);

typedef VEC(const Lock *) Locks;
#define BAKE_FILE "docker-bake.hcl"
/* Adds that file, for at least one lock. */
bool bake_add(const char *name, Locks locks, Files *files, Error *err);

/* Where the folder differs from the rendering: files that are missing, changed or left over. */
Strings rendering_drift(const Rendering *rendering, const char *folder);
/* Writes the files and removes those left over. Refuses to touch one that dsrecipe did not render. */
bool rendering_write(const Rendering *rendering, const char *folder, Error *err);
