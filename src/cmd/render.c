#include <stdio.h>

#include "base/claim.h"
#include "base/file.h"
#include "base/path.h"
#include "cmd/command.h"
#include "render/fleet.h"
#include "resolve/fleet.h"

static bool render_recipe(const Arguments *arguments, const Recipe *recipe, Placements *placements, Error *err)
{
    const Lock *lock = open_lock_of(arguments, recipe, err);
    if (!lock)
        return false;
    vec_push(placements, (Placed){.folder = output_folder(arguments, lock)});
    RenderRequest request =
        request_completed((RenderRequest){arguments->targets, arguments->script_url}, lock, placements->at->folder);
    if (recipe->matrix && strings_have(request.targets, bake_target.name))
        return fail(err, "one bake file serves the whole matrix; leave --cell out");
    return render(lock, request, &placements->at->rendering, err);
}

static bool render_matrix(const Arguments *arguments, const Matrix *matrix, const char *folder, Placements *placements,
                          Error *err)
{
    Fleet fleet;
    Locks locks = {0};
    if (!fleet_load_fresh(matrix, &fleet, err))
        return false;
    vec_each (one, fleet)
        if (one->lock)
            vec_push(&locks, one->lock);
    return (locks.len || refuse(err, "no cell of the matrix has a lock")) &&
           render_fleet(matrix->name, locks, (RenderRequest){arguments->targets, arguments->script_url}, folder,
                        placements, err);
}

static bool check_all(const Arguments *arguments, Placements placements, const char *folder, Error *err)
{
    Strings drift = {0};
    vec_each (placed, placements)
        strings_extend(&drift, rendering_drift(&placed->rendering, placed->folder));
    if (drift.len)
        return refuse(err, "%s is not what the lock renders to; run `dsrecipe render%s`:\n  %s", folder,
                      arguments->targets.len ? format(" --target %s", join(arguments->targets, ",")) : "",
                      join(drift, "\n  "));
    printf("%s is up to date\n", folder);
    return true;
}

static bool write_each(Placements placements, Error *err)
{
    vec_each (placed, placements) {
        if (!rendering_write(&placed->rendering, placed->folder, err))
            return false;
        vec_each (file, placed->rendering.files)
            if (!strchr(file->name, '/') && *file->name != '.')
                printf("wrote %s\n", path_join(placed->folder, file->name));
    }
    return true;
}

static bool run(const Arguments *arguments, Error *err)
{
    const Matrix *matrix = open_matrix(arguments, err);
    if (!matrix)
        return false;
    Placements placements = {0};
    const char *folder = arguments->output ?: path_join("images", matrix->name);
    if (!(matrix->single ? render_recipe(arguments, matrix->single, &placements, err)
                         : render_matrix(arguments, matrix, folder, &placements, err)))
        return false;
    folder = matrix->single ? placements.at->folder : folder;
    return arguments->check ? check_all(arguments, placements, folder, err)
                            : folder_make(folder, err) && claim(folder, err) && write_each(placements, err);
}

static Strings target_values(const Catalog *catalog)
{
    (void)catalog;
    return target_names();
}

static const Flag flags[] = {
    LIST_FLAG("target", targets, "LIST",
              "docker, script, apptainer, slurm, bake, cloud-init, desktop (default: docker,script)", target_values),
    TEXT_FLAG("script-url", 0, script_url, "URL", "where cloud-init is to fetch bootstrap.sh from"),
    OUTPUT_FLAG,
    SWITCH("check", check, "only say whether the files there match the lock"),
    {0},
};

const Command render_command = {
    .name = "render",
    .summary = "Write the Dockerfile, bootstrap.sh and others from the lock.",
    .details = "The files build without dsrecipe, and the same lock gives the same bytes anywhere. It needs no "
               "network, and never overwrites a file that it did not render.",
    .examples = {"dsrecipe render", "dsrecipe render --check", "dsrecipe render --target apptainer,slurm -o cluster"},
    .flags = flags,
    .run = run,
};
