/* For macOS and Windows: the plan's Python packages, its device test, and the few commands that install them. */
#include "base/embedded.h"
#include "render/pin_files.h"
#include "render/render.h"

/* A page of links serves one package. A second index would also be asked for all the others. */
static File with_links(File file, const Lock *lock, Pins pins)
{
    Buffer links = {0};
    vec_each (pin, pins)
        if (pin->from)
            buffer_printf(&links, "--find-links %s/%s/%s/\n", catalog_repository(lock->catalog, "pytorch")->url,
                          pin->from, pin->name);
    const char *pinned = strchr(file.text, '\n') + 1;
    return (File){file.name, marked(format("%s%s", buffer_text(&links), pinned))};
}

static bool render_desktop(const Plan *plan, Files *files, Error *err)
{
    const Lock *lock = plan->lock;
    Pins all = {0}, wheels = {0}, sdists = {0};
    for (SetId id = PYTHON_STACK; id <= PYTHON_PACKAGES; id++)
        all = pins_overlay(all, lock->sets[id].pins);
    vec_each (pin, all)
        vec_push(pin_is_sdist(pin) ? &sdists : &wheels, *pin);
    files_add(files, with_links(requirements("requirements.txt", wheels), lock, wheels));
    if (sdists.len)
        files_add(files, requirements("sdists.txt", sdists));
    files_add(files, (File){"device_test.py", marked(embedded_text(OPTEST_FOLDER "/optest_device.py"))});
    files_add(files, plan->manifest);
    files_add(files, (File){".gitignore", marked("/.venv\n")});

    const Distro *system = catalog_distro(lock->catalog, lock->stack.distro);
    json_t *values =
        json_pack("{s:s, s:s, s:b, s:s*}", "summary", plan->summary, "python", lock->stack.python, "has_sdists",
                  sdists.len > 0, "no_deepspeed", system && system->desktop ? system->desktop->no_deepspeed : NULL);
    return files_add_rendered(files, "desktop", same(lock->stack.distro, "windows") ? "install.ps1" : "install.sh",
                              values, err);
}

const Target desktop_target = {
    "desktop",
    render_desktop,
    {"requirements.txt", "sdists.txt", "device_test.py", "manifest.json", "install.sh", "install.ps1"}};
