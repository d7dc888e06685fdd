#include "render/fleet.h"

#include "base/file.h"
#include "base/path.h"

/* One bake file serves all the cells, so each of them needs only its Dockerfile. */
static RenderRequest for_cell(RenderRequest request)
{
    RenderRequest own = {0};
    vec_each (target, request.targets)
        vec_push(&own.targets, same(*target, bake_target.name) ? docker_target.name : *target);
    return own;
}

bool render_fleet(const char *name, Locks cells, RenderRequest request, const char *folder, Placements *placements,
                  Error *err)
{
    if (request.script_url || strings_have(request.targets, cloud_init_target.name))
        return fail(err, "user data is for one script; name its cell with --cell");
    Strings names = {0}, present = folder_list(folder);
    vec_each (cell, cells) {
        Placed placed = {.folder = path_join(folder, (*cell)->stack.name)};
        if (!render(*cell, request_completed(for_cell(request), *cell, placed.folder), &placed.rendering, err))
            return fail_within(err, "%s", (*cell)->stack.name);
        vec_push(placements, placed);
        vec_push(&names, (*cell)->stack.name);
    }
    vec_each (other, present)
        if (!strings_have(names, *other) && starts_with(*other, format("%s-", package_name_normal(name))))
            vec_push(placements, (Placed){path_join(folder, *other), {.owned = all_owned()}});
    /* One that is there already must not go on naming cells that are gone. */
    if (!strings_have(request.targets, bake_target.name) &&
        (request.targets.len || !strings_have(request_rendered_in(folder).targets, bake_target.name)))
        return true;
    Placed bake = {.folder = folder};
    if (!bake_add(name, cells, &bake.rendering.files, err))
        return false;
    vec_push(placements, bake);
    return true;
}
