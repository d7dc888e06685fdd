/* For macOS and Windows: the plan's Python packages, its device test, and the few commands that install them. */
#include "base/embedded.h"
#include "lockfile/export.h"
#include "render/pin_files.h"
#include "render/render.h"
#include "render/steps.h"

static void add_packages(const Lock *lock, Files *files, json_t *values)
{
    /* There is no other place for what builds the sources. */
    Pins all = pins_overlay(lock->sets[PYTHON_PACKAGE_TOOLS].pins, environment_pins(lock));
    Pins wheels = {0}, sdists = {0}, repositories = {0};
    vec_each (pin, all)
        vec_push(pin->commit ? &repositories : pin_is_sdist(pin) ? &sdists : &wheels, *pin);
    const char *pytorch = catalog_repository(lock->catalog, "pytorch")->url;
    files_add(files, requirements_from("requirements.txt", places_for(lock, wheels, pytorch), wheels));
    if (sdists.len)
        files_add(files, requirements_from("sdists.txt", places_for(lock, sdists, pytorch), sdists));
    if (repositories.len)
        files_add(files, requirements("git.txt", repositories));
    json_object_update(values, json_pack("{s:b, s:b}", "has_sdists", sdists.len > 0, "has_git", repositories.len > 0));
}

static void add_own_steps(const Plan *plan, Files *files, json_t *values)
{
    Strings variables = locked_list(plan->lock, KEY_ENV), commands = locked_list(plan->lock, KEY_RUN);
    json_object_update(values, json_pack("{s:b, s:b}", "copies", plan->copied.name != NULL, "has_own_steps",
                                         variables.len || commands.len));
    if (plan->copied.name) {
        files_add(files, plan->copied);
        files_add(files, step_program("copy_files.py"));
    }
    if (!variables.len && !commands.len)
        return;
    json_t *steps = json_pack("{s:s, s:o, s:o}", "origin", RENDERED_MARK, "env", json_strings(variables), "run",
                              json_strings(commands));
    files_add(files, (File){"own_steps.json", format("%s\n", json_pretty(steps))});
    files_add(files, step_program("own_steps.py"));
}

static bool render_desktop(const Plan *plan, Files *files, Error *err)
{
    const Lock *lock = plan->lock;
    const Distro *system = catalog_distro(lock->catalog, lock->stack.distro);
    json_t *values = json_pack("{s:s, s:s, s:s*}", "summary", plan->summary, "python", lock->stack.python,
                               "no_deepspeed", system && system->desktop ? system->desktop->no_deepspeed : NULL);
    add_packages(lock, files, values);
    add_own_steps(plan, files, values);
    files_add(files, (File){"device_test.py", marked(embedded_text(OPTEST_FOLDER "/device.py"))});
    files_add(files, plan->manifest);
    files_add(files, (File){".gitignore", marked("/.venv\n/work\n")});
    return files_add_rendered(files, "desktop", same(lock->stack.distro, "windows") ? "install.ps1" : "install.sh",
                              values, err);
}

const Target desktop_target = {"desktop", render_desktop};
