#include "lockfile/export.h"

#include "base/url.h"

Pins environment_pins(const Lock *lock)
{
    const PinSet *sets = lock->sets;
    return pins_overlay(pins_overlay(sets[PYTHON_STACK].pins, sets[PYTHON_DEEPSPEED].pins),
                        pins_overlay(sets[PYTHON_PACKAGES].pins, sets[PYTHON_EXTENSIONS].pins));
}

Strings places_for(const Lock *lock, Pins pins, const char *pytorch)
{
    Strings lines = index_options(locked_indexes(lock), locked_list(lock, KEY_FIND_LINKS));
    /* A page of links serves one package. A second index would also be asked for all the others. */
    vec_each (pin, pins)
        if (pin->from)
            vec_push(&lines, format("--find-links %s/%s/%s/", pytorch, pin->from, pin->name));
    return lines;
}

const char *pytorch_index(const Lock *lock)
{
    return repository_url(catalog_repository(lock->catalog, "pytorch"), NULL);
}

Pins export_set_aside(const Lock *lock, bool with_hashes)
{
    Pins all = environment_pins(lock), aside = {0};
    vec_each (pin, all)
        if ((pin->commit && with_hashes) || extension_build(lock, pin->name))
            vec_push(&aside, *pin);
    return aside;
}

const char *export_requirements(const Lock *lock, bool with_hashes)
{
    Pins all = environment_pins(lock), aside = export_set_aside(lock, with_hashes), listed = pins_beyond(all, aside);
    Strings lines = STRINGS(format(EXPORT_HEADING "%s", lock_summary(lock)));
    strings_extend(&lines, places_for(lock, listed, without_credentials(pytorch_index(lock))));
    vec_each (pin, listed)
        vec_push(&lines, with_hashes ? pin_hashed(pin) : pin_requirement(pin));
    if (aside.len)
        vec_push(&lines, "# Then:");
    vec_each (pin, aside)
        vec_push(&lines, format("#   pip install --no-deps %s'%s'",
                                extension_build(lock, pin->name) ? "--no-build-isolation " : "", pin_requirement(pin)));
    return format("%s\n", join(lines, "\n"));
}

/* NULL for a value that is. JSON's strings are TOML's too. */
static const char *setting_of(const char *key, const char *value)
{
    return value ? format("%s = %s", key, json_dumps(json_string(value), JSON_ENCODE_ANY)) : NULL;
}

static const char *file_table(const Artifact *file, const char *place, const char *last)
{
    return format("{%s}", join(STRINGS(setting_of(strstr(place, "://") ? "url" : "path", place),
                                       format("hashes = {%s}", setting_of("sha256", file->sha256)), last),
                               ", "));
}

static const char *files_of(const Pin *pin, Pins located, Error *err)
{
    const char *subdirectory = setting_of("subdirectory", pin->subdirectory);
    if (pin->commit)
        return format(
            "vcs = {type = \"git\", %s}",
            join(STRINGS(setting_of("url", pin->url), setting_of("commit-id", pin->commit), subdirectory), ", "));
    if (pin->url)
        return format("archive = %s", file_table(pin->files.at, pin->url, subdirectory));
    Strings tables = {0};
    vec_each (file, pin->files) {
        const char *place = place_among(located, pin, file, err);
        if (!place)
            return NULL;
        vec_push(&tables, file_table(file, place, setting_of("name", file->name)));
    }
    return format(pin_is_sdist(pin) ? "sdist = %s" : "wheels = [\n    %s,\n]", join(tables, ",\n    "));
}

const char *export_pylock(const Lock *lock, Pins located, Error *err)
{
    Pins all = environment_pins(lock);
    Buffer text = {0};
    buffer_printf(
        &text, EXPORT_HEADING "%s\nlock-version = \"1.0\"\ncreated-by = \"dsrecipe\"\nrequires-python = \"==%s.*\"\n",
        lock_summary(lock), lock->stack.python);
    vec_each (pin, all) {
        const char *files = files_of(pin, located, err);
        if (!files)
            return NULL;
        Strings lines =
            STRINGS(setting_of("name", pin->name), pin->commit ? NULL : setting_of("version", pin->version));
        buffer_printf(&text, "\n[[packages]]\n%s\n%s\n", join(lines, "\n"), files);
    }
    return buffer_text(&text);
}
