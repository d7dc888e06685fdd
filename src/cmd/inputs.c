/* The recipe, the lock and the folder that the flags name. */
#include "base/file.h"
#include "cmd/command.h"

const Recipe *open_recipe(const Arguments *arguments, Error *err)
{
    if (!file_exists(arguments->file)) {
        error_set(err, false, format("there is no %s; `dsrecipe init` writes one", arguments->file));
        return NULL;
    }
    const Catalog *catalog = catalog_load(arguments->catalog, err);
    return catalog ? recipe_load(arguments->file, catalog, err) : NULL;
}

const Lock *open_lock(const Arguments *arguments, Error *err)
{
    const Recipe *recipe = open_recipe(arguments, err);
    return recipe ? lock_load_fresh(recipe, err) : NULL;
}

const char *output_folder(const Arguments *arguments, const Lock *lock)
{
    return arguments->output ? arguments->output : path_join("images", lock->stack.name);
}

bool uses_apptainer(const Arguments *arguments)
{
    return same(arguments->engine, "apptainer");
}

const char *default_image(const Arguments *arguments, const Lock *lock)
{
    return uses_apptainer(arguments) ? format("%s/%s.sif", output_folder(arguments, lock), lock->stack.name)
                                     : default_tag(lock);
}
