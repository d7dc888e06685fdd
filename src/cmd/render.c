#include <stdio.h>

#include "base/file.h"
#include "cmd/command.h"

static bool render_or_check(const Arguments *arguments, Error *err)
{
    const Lock *lock = open_lock(arguments, err);
    Rendering rendering;
    if (!lock ||
        !render(lock, arguments->targets.len ? arguments->targets : STRINGS("docker", "script"), &rendering, err))
        return false;
    const char *folder = output_folder(arguments, lock);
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
    LIST_FLAG("target", targets, "LIST", "docker, script, apptainer, slurm (default: docker,script)"),
    OUTPUT_FLAG,
    SWITCH("check", check, "only say whether the files there match the lock"),
    {0},
};

const Command render_command = {"render", "Write the Dockerfile, bootstrap.sh and others from the lock.", NULL, flags,
                                run};
