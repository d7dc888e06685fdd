#include <stdio.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/progress.h"
#include "cmd/command.h"
#include "render/quote.h"
#include "render/template.h"

static bool create_recipe(const char *path, const char *text, const Catalog *catalog, Error *err)
{
    return text && recipe_parse(text, path, catalog, err) && file_create(path, text, err);
}

bool write_default_recipe(const char *path, const Catalog *catalog, const Host *host, Error *err)
{
    bool is_usual_arch = !host->arch || same(host->arch->fact.id, catalog->defaults.arch);
    json_t *values = json_pack("{s:s, s:s?, s:b, s:o, s:s?}", "distro",
                               host->distro ? host->distro->fact.id : catalog->defaults.distro, "arch",
                               is_usual_arch ? NULL : host->arch->fact.id, "has_gpus", host->gpus.len > 0, "gpus",
                               json_strings(host->gpus), "driver", host->driver);
    return create_recipe(path, template_render("recipe.yaml.in", values, err), catalog, err);
}

/* Presets keep each of these keys on one line. */
static const char *with_line(const char *recipe, const char *key, const char *value)
{
    const char *line = format("%s: %s\n", key, value), *old = strstr(recipe, format("\n%s:", key));
    if (!old)
        return format("%s%s", recipe, line);
    return format("%.*s\n%s%s", (int)(old - recipe), recipe, line, strchr(old + 1, '\n') + 1);
}

static const char *fitted_to(const char *recipe, const Catalog *catalog, const Host *host)
{
    Strings gpus = {0};
    vec_each (gpu, host->gpus)
        vec_push(&gpus, quote_yaml(*gpu));
    if (host->distro)
        recipe = with_line(recipe, "distro", host->distro->fact.id);
    if (host->arch && !same(host->arch->fact.id, catalog->defaults.arch))
        recipe = with_line(recipe, "arch", host->arch->fact.id);
    if (gpus.len)
        recipe = with_line(recipe, "gpus", format("[%s]", join(gpus, ", ")));
    return host->driver ? with_line(recipe, "driver", host->driver) : recipe;
}

static bool write_preset(const char *preset, const char *path, const Catalog *catalog, const Host *host, Error *err)
{
    const char *original = embedded_text(format("recipes/%s.yaml", preset)), *lock_path = lock_path_for(path);
    const char *lock = embedded_text(format("recipes/%s.lock", preset));
    if (!original)
        return fail(err, "%s", unknown_word("preset", preset, embedded_names("recipes", ".yaml")));
    const char *recipe = fitted_to(original, catalog, host);
    if (!create_recipe(path, recipe, catalog, err))
        return false;
    if (!lock || file_exists(lock_path)) {
        progress("%s was not written; run `dsrecipe lock`", lock_path);
        return true;
    }
    if (!file_create(lock_path, lock, err))
        return false;
    printf("wrote %s\n", lock_path);
    if (!same(recipe, original))
        progress("the recipe differs from the preset, so run `dsrecipe lock`; the pins that still fit will stay");
    return true;
}

static bool init(const Arguments *arguments, Error *err)
{
    const Catalog *catalog = catalog_load(arguments->catalog, err);
    if (!catalog)
        return false;
    Host host = arguments->detect ? host_detect(catalog) : (Host){0};
    if (arguments->detect && !host.gpus.len && !arguments->gpus.len)
        progress("nvidia-smi shows no GPU that the catalog knows, so the recipe names none");
    if (arguments->detect && !host.distro)
        progress("the catalog does not know this machine's distro, so the recipe has %s", catalog->defaults.distro);
    if (arguments->gpus.len)
        host.gpus = arguments->gpus;
    vec_each (gpu, host.gpus)
        if (!catalog_gpu(catalog, *gpu))
            return fail(err, "--gpu: %s", unknown_gpu_advice(catalog, *gpu));
    return arguments->operand ? write_preset(arguments->operand, arguments->file, catalog, &host, err)
                              : write_default_recipe(arguments->file, catalog, &host, err);
}

static Status run(const Arguments *arguments)
{
    Error err;
    if (!init(arguments, &err))
        return give_up(&err);
    printf("wrote %s\n", arguments->file);
    return STATUS_YES;
}

static const Flag flags[] = {
    LIST_FLAG("gpu", gpus, "NAME", "a GPU to build for; may be repeated"),
    SWITCH("detect", detect, "take the distro, GPUs and driver from this machine"),
    {0},
};

const Command init_command = {"init", "Write a commented recipe, or a preset with its lock.", "PRESET", flags, run};
