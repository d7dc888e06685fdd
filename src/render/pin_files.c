#include "render/pin_files.h"

File system_pins(const char *name, Pins base, Pins more, Pins compiler)
{
    Buffer text = {0};
    Pins all = pins_overlay(pins_overlay(base, compiler), more);
    vec_each (pin, all) {
        const char *kind = pins_find(more, pin->name) ? "" : pins_find(compiler, pin->name) ? " compiler" : " base";
        buffer_printf(&text, "%s  %s=%s%s\n", pin->files.at[0].sha256, pin->name, pin->version, kind);
    }
    return (File){name, marked(buffer_text(&text))};
}

void add_snapshots(Files *files, const char *pins_name, const Lock *lock, const char *date)
{
    const Distro *distro = catalog_distro(lock->catalog, lock->stack.distro);
    Strings stamps = distro ? snapshot_stamps(distro, date) : (Strings){0};
    if (!stamps.len)
        return;
    const Repository *service = catalog_repository(lock->catalog, distro->snapshots);
    Buffer text = {0};
    buffer_printf(&text, "%s %s\n", repository_variable(service, "MIRROR"), service->url);
    vec_each (stamp, stamps) {
        Strings parts = snapshot_parts(lock->catalog, distro, *stamp);
        vec_each (part, parts)
            buffer_printf(&text, "%s %s\n", *stamp, *part);
    }
    vec_push(files, (File){replaced(pins_name, ".txt", ".snapshots.txt"), marked(buffer_text(&text))});
}

File conda_pins(const char *name, Pins pins)
{
    Buffer text = {0};
    vec_each (pin, pins)
        buffer_printf(&text, "%s  %s %s\n", pin->files.at[0].sha256, conda_spec(pin), pin->files.at[0].name);
    return (File){name, marked(buffer_text(&text))};
}

File downloads(const char *name, Pins pins)
{
    Buffer text = {0};
    vec_each (pin, pins)
        buffer_printf(&text, "%s  %s\n", pin->files.at[0].sha256, pin_path(pin));
    return (File){name, marked(buffer_text(&text))};
}

File requirements_from(const char *name, Strings places, Pins pins)
{
    Buffer text = {0};
    for (size_t i = 0; pins.len && i < places.len; i++)
        buffer_printf(&text, "%s\n", places.at[i]);
    vec_each (pin, pins)
        buffer_printf(&text, "%s\n", pin_hashed(pin));
    return (File){name, marked(buffer_text(&text))};
}

File requirements(const char *name, Pins pins)
{
    return requirements_from(name, (Strings){0}, pins);
}
