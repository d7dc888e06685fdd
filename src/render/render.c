#include "render/render.h"

#include "base/file.h"
#include "base/path.h"
#include "render/copied.h"
#include "render/template.h"

static const Target *const targets[] = {&docker_target,     &script_target,  &apptainer_target, &slurm_target,
                                        &cloud_init_target, &desktop_target, &bake_target};

Strings target_names(void)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT(targets); i++)
        vec_push(&names, targets[i]->name);
    return names;
}

Strings all_owned(void)
{
    Strings paths = {0};
    for (size_t i = 0; i < COUNT(targets); i++)
        strings_extend(&paths, strings_from(targets[i]->owns));
    return strings_as_set(paths);
}

RenderRequest request_rendered_in(const char *folder)
{
    RenderRequest request = {0};
    for (size_t i = 0; i < COUNT(targets); i++) {
        const char *text = file_read(path_join(folder, targets[i]->owns[0]), NULL, &(Error){0});
        if (!text || !strstr(text, RENDERED_MARK))
            continue;
        vec_push(&request.targets, targets[i]->name);
        if (targets[i] == &cloud_init_target)
            request.script_url = script_url_in(text);
    }
    return request;
}

RenderRequest request_completed(RenderRequest request, const Lock *lock, const char *folder)
{
    Strings usual = is_for_linux(&lock->stack) ? STRINGS("docker", "script") : STRINGS("desktop");
    RenderRequest completed = {.script_url = request.script_url ?: request_rendered_in(folder).script_url};
    strings_extend(&completed.targets, request.targets.len ? request.targets : usual);
    if (request.script_url || (completed.script_url && strings_have(completed.targets, script_target.name)))
        vec_push(&completed.targets, cloud_init_target.name);
    return completed;
}

bool require_linux(const Lock *lock, const char *what, Error *err)
{
    return is_for_linux(&lock->stack) ||
           fail(err,
                "%s is for Linux, and the lock is for %s. `dsrecipe render` writes the files to install there; for "
                "Docker or WSL2, set `distro` to a Linux",
                what, lock->stack.distro);
}

static bool check_target(const char *name, const Lock *lock, Error *err)
{
    if (!strings_have(target_names(), name))
        return fail(err, "%s", unknown_word("target", name, target_names()));
    if (!same(name, desktop_target.name))
        return require_linux(lock, format("the target %s", name), err);
    return !is_for_linux(&lock->stack) || fail(err, "the target desktop is for `distro: macos` and `distro: windows`");
}

const char *default_folder(const Lock *lock)
{
    return path_join(lock->matrix ? path_join("images", lock->matrix) : "images", lock->stack.name);
}

const char *default_tag(const Lock *lock)
{
    return format("dsrecipe-%s", package_name_normal(lock->stack.name));
}

void files_add(Files *files, File file)
{
    vec_each (present, *files)
        if (same(present->name, file.name))
            return;
    vec_push(files, file);
}

bool files_add_rendered(Files *files, const char *folder, const char *name, const json_t *values, Error *err)
{
    const char *text = template_render(format("%s/%s.in", folder, name), values, err);
    if (text)
        files_add(files, (File){name, marked(text)});
    return text;
}

bool render(const Lock *lock, RenderRequest request, Rendering *rendering, Error *err)
{
    vec_each (name, request.targets)
        if (!check_target(*name, lock, err))
            return false;
    *rendering = (Rendering){0};
    File copied;
    if (!copied_files(lock, &copied, err))
        return false;
    Plan plan = plan_make(lock, copied);
    plan.script_url = request.script_url;
    for (size_t i = 0; i < COUNT(targets); i++) {
        if (!strings_have(request.targets, targets[i]->name))
            continue;
        if (!targets[i]->render(&plan, &rendering->files, err))
            return false;
        strings_extend(&rendering->owned, strings_from(targets[i]->owns));
    }
    return true;
}
