/* Locks in words: what one holds, and how it differs from its recipe or from another. */
#include "base/file.h"
#include "lock/lock.h"

static const char *shown(const json_t *value)
{
    if (!value)
        return "none";
    return json_is_string(value) ? json_string_value(value) : replaced(json_dumps(value, JSON_ENCODE_ANY), "\"", "");
}

static Strings object_changes(json_t *old, json_t *new)
{
    Strings keys = {0}, changes = {0};
    json_t *value;
    const char *name;
    json_object_foreach (new, name, value)
        vec_push(&keys, name);
    json_object_foreach (old, name, value)
        if (!json_object_get(new, name))
            vec_push(&keys, name);
    vec_each (key, keys) {
        const json_t *was = json_object_get(old, *key), *is = json_object_get(new, *key);
        if (!json_equal(was, is))
            vec_push(&changes, format("%s: %s -> %s", *key, shown(was), shown(is)));
    }
    return changes;
}

static bool check_fresh(const Recipe *recipe, const char *path, const Lock *lock, Error *err)
{
    Strings changes = object_changes(lock->recipe, recipe_meaning(recipe));
    return !changes.len || refuse(err, "%s is stale; run `dsrecipe lock`. %s has changed:\n  %s", path, recipe->path,
                                  join(changes, "\n  "));
}

const Lock *lock_load_fresh(const Recipe *recipe, Error *err)
{
    const char *path = lock_path_for(recipe->path);
    if (!file_exists(path)) {
        error_set(err, true, format("%s has no lock yet; run `dsrecipe lock`", recipe->path));
        return NULL;
    }
    Lock *lock = lock_load(path, err);
    if (!lock || !check_fresh(recipe, path, lock, err))
        return NULL;
    lock->catalog = recipe->catalog;
    return lock;
}

static bool same_files(const Pin *a, const Pin *b)
{
    for (size_t i = 0; i < a->files.len && i < b->files.len; i++)
        if (!same(a->files.at[i].sha256, b->files.at[i].sha256))
            return false;
    return a->files.len == b->files.len;
}

static void add_pin_changes(Strings *changes, const char *set, Pins old, Pins new)
{
    Pins both = pins_overlay(old, new);
    vec_each (pin, both) {
        const Pin *was = pins_find(old, pin->name), *is = pins_find(new, pin->name);
        if (!was || !is)
            vec_push(changes, format("%s %s %s (%s)", is ? "+" : "-", pin->name, pin->version, set));
        else if (!same(was->version, is->version))
            vec_push(changes, format("~ %s %s -> %s (%s)", pin->name, was->version, is->version, set));
        else if (!same_files(was, is))
            vec_push(changes, format("~ %s %s, other files (%s)", pin->name, pin->version, set));
    }
}

Strings lock_changes(const Lock *old, const Lock *new)
{
    json_t *was = locked_stack_json(&old->stack), *is = locked_stack_json(&new->stack);
    json_object_del(was, "left_out");
    json_object_del(is, "left_out");
    Strings changes = object_changes(was, is);
    for (SetId id = 0; id < SET_COUNT; id++)
        add_pin_changes(&changes, set_names[id], old->sets[id].pins, new->sets[id].pins);
    return changes;
}

const char *lock_summary(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    const char *hardware =
        stack->driver ? format("GPUs %s and driver %s or later", join(stack->gpu_archs, " "), stack->driver) : "no GPU";
    return format("%storch %s+%s, Python %s, %s, for %s",
                  stack->deepspeed ? format("DeepSpeed %s, ", stack->deepspeed) : "", stack->torch, stack->torch_build,
                  stack->python, stack->distro, hardware);
}
