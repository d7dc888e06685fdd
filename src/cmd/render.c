#include <stdio.h>

#include "base/file.h"
#include "cmd/command.h"

static bool render_or_check(const Arguments *arguments, Error *err)
{
    const Lock *lock = open_lock(arguments, err);
    if (!lock)
        return false;
    const char *folder = output_folder(arguments, lock);
    Request request = request_completed((Request){arguments->targets, arguments->script_url}, lock, folder);
    Rendering rendering;
    if (!render(lock, request, &rendering, err))
        return false;
    if (arguments->check) {
        Strings drift = rendering_drift(&rendering, folder);
        if (drift.len)
            return refuse(err, "%s is not what the lock renders to; run `dsrecipe render`:\n  %s", folder,
                          join(drift, "\n  "));
        printf("%s is up to date\n", folder);
        return true;
    }
    if (!rendering_write(&rendering, folder, err))
        return false;
    vec_each (file, rendering.files)
        if (!strchr(file->name, '/') && *file->name != '.')
            printf("wrote %s\n", path_join(folder, file->name));
    return true;
}

static Status run(const Arguments *arguments)
{
    Error err;
    return render_or_check(arguments, &err) ? STATUS_YES : give_up(&err);
}

static const Flag flags[] = {
    LIST_FLAG("target", targets, "LIST",
              "docker, script, apptainer, slurm, cloud-init, desktop (default: docker,script)"),
    TEXT_FLAG("script-url", 0, script_url, "URL", "where cloud-init is to fetch bootstrap.sh from"),
    OUTPUT_FLAG,
    SWITCH("check", check, "only say whether the files there match the lock"),
    {0},
};

const Command render_command = {"render", "Write the Dockerfile, bootstrap.sh and others from the lock.", NULL, flags,
                                run};
