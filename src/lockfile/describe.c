/* Locks in words: what one holds, and how it differs from its recipe. */
#include "base/date.h"
#include "base/file.h"
#include "lockfile/changes.h"

static bool check_fresh(const Recipe *recipe, const char *path, const Lock *lock, Error *err)
{
    Strings changes = changes_text(recipe_changes(lock->recipe, recipe_meaning(recipe)));
    return !changes.len || refuse(err, "%s is stale; run `dsrecipe lock`. %s has changed:\n  %s", path, recipe->path,
                                  join(changes, "\n  "));
}

const Lock *lock_load_fresh(const Recipe *recipe, Error *err)
{
    const char *path = lock_path_of(recipe);
    if (!file_exists(path) && recipe->matrix)
        return or_null(refuse(err, "the cell %s has no lock: it is new or impossible, and `dsrecipe lock` says which",
                              recipe->name));
    if (!file_exists(path))
        return or_null(refuse(err, "%s has no lock yet; run `dsrecipe lock`", recipe->path));
    Lock *lock = lock_load(path, err);
    if (!lock || !check_fresh(recipe, path, lock, err))
        return NULL;
    lock->catalog = recipe->catalog;
    lock->recipe_path = recipe->path;
    lock->matrix = recipe->matrix;
    lock->slurm = recipe->slurm;
    return lock;
}

const char *lock_date(const Lock *lock)
{
    const char *date = NULL;
    for (SetId id = 0; id < SET_COUNT; id++)
        date = later_date(date, lock->sets[id].date);
    return date;
}

bool is_for_linux(const LockedStack *stack)
{
    return stack->packager != PACKAGER_NONE;
}

bool is_bootstrapped(const LockedStack *stack)
{
    return same(stack->base, BOOTSTRAP_BASE);
}

bool has_toolchain(const Lock *lock)
{
    return lock->stack.cxx && (lock->stack.deepspeed || lock->builds.len || lock->stack.flavor == FLAVOR_DEVEL);
}

Strings locked_list(const Lock *lock, Key key)
{
    return json_texts(json_object_get(lock->recipe, key_name(key)));
}

Strings locked_places(const Lock *lock)
{
    return index_options(locked_list(lock, KEY_INDEXES), locked_list(lock, KEY_FIND_LINKS));
}

const ExtensionBuild *extension_build(const Lock *lock, const char *name)
{
    vec_each (build, lock->builds)
        if (same(build->name, name))
            return build;
    return NULL;
}

static const char *hardware_of(const LockedStack *stack)
{
    const char *archs = join(stack->gpu_archs, " ");
    if (stack->driver)
        return format("GPUs %s and driver %s or later", archs, stack->driver);
    if (stack->accelerator == ACCELERATOR_CPU)
        return "no GPU";
    return format("%s GPUs%s%s", accelerator_names[stack->accelerator], *archs ? " " : "", archs);
}

const char *lock_summary(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    const char *framework = stack->tensorflow ? format("TensorFlow %s, CUDA %s", stack->tensorflow, stack->toolkit)
                                              : format("torch %s+%s", stack->torch, stack->torch_build);
    return format("%s%s, Python %s, %s, for %s", stack->deepspeed ? format("DeepSpeed %s, ", stack->deepspeed) : "",
                  framework, stack->python, stack->distro, hardware_of(stack));
}
