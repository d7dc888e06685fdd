#include "render/context.h"

static File under_steps(File file)
{
    return (File){format("steps/%s", file.name), file.text};
}

void context_steps(const Plan *plan, Stage stage, json_t *steps)
{
    vec_each (step, plan->steps) {
        if (step->stage != stage || step->audience == FOR_LIVE_HOSTS)
            continue;
        Strings paths = {0};
        vec_each (file, step->files)
            vec_push(&paths, under_steps(*file).name);
        json_array_append_new(steps,
                              json_pack("{s:s, s:o, s:o, s:b}", "title", step->title, "paths", json_strings(paths),
                                        "command", json_strings(step->command), "downloads", !step->is_offline));
    }
}

bool context_add(const Plan *plan, Files *files, Error *err)
{
    const LockedStack *stack = &plan->lock->stack;
    files_add(files, under_steps(plan->library));
    vec_each (step, plan->steps)
        if (step->audience != FOR_LIVE_HOSTS)
            vec_each (file, step->files)
                files_add(files, under_steps(*file));
    files_add(files, (File){".gitignore", marked("/base.tar*\n/build.log\n/verify.log\n/*.sif\n")});
    /* These also keep the folders there, which a build can't do without. */
    files_add(files, (File){CONTEXT_ARTIFACTS "/.gitignore", marked("/*\n!/.gitignore\n")});
    if (plan->wheel.len || plan->lock->builds.len)
        files_add(files, (File){"wheels/.gitignore", marked("*.whl\n*.sha256\n")});
    if (!is_bootstrapped(stack))
        return true;
    vec_each (file, plan->base_files)
        files_add(files, under_steps(*file));
    json_t *values = json_pack("{s:s, s:s, s:s, s:b}", "epoch", IMAGE_EPOCH, "release", stack->release, "deb_arch",
                               stack->deb_arch, "has_lib64", same(stack->deb_arch, "amd64"));
    return files_add_rendered(files, "docker", "base.sh", values, err);
}
