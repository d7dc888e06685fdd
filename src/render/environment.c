#include "render/environment.h"

#include "render/demands.h"

Strings hardware_variables(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    if (stack->torch && stack->gpu_archs.len)
        return STRINGS(format("%s=%s", lock->catalog->accelerators.at[stack->accelerator].arch_variable,
                              join(stack->gpu_archs, ";")));
    /* Or on a machine with a GPU, DeepSpeed would ignore the ops. */
    return STRINGS(stack->deepspeed && stack->accelerator == ACCELERATOR_CPU ? "DS_ACCELERATOR=cpu" : NULL);
}

const char *cuda_to_adopt(const LockedStack *stack)
{
    Version cuda;
    return stack->torch && stack->toolkit_source == SOURCE_SYSTEM && build_name_parse(stack->torch_build, &cuda)
               ? cuda.text
               : NULL;
}

static void add_list(json_t *json, const char *key, json_t *list)
{
    if (json_array_size(list))
        json_object_set(json, key, list);
}

/* The short parts come first, where a reader of bootstrap.sh sees them. */
File environment_config(const Lock *lock, json_t *copied)
{
    json_t *json = json_pack("{s:s}", "origin", RENDERED_MARK);
    add_list(json, "env", json_strings(locked_list(lock, KEY_ENV)));
    add_list(json, "run", json_strings(locked_list(lock, KEY_RUN)));
    add_list(json, "modules", json_strings(lock->stack.modules));
    add_list(json, "hardware", json_strings(hardware_variables(lock)));
    json_object_set_new(json, "manifest", demands_for_optest(lock));
    add_list(json, "copy", copied);
    return (File){ENVIRONMENT_CONFIG, format("%s\n", json_pretty(json))};
}

/* Pinning the wheel that an image holds must not change that image. */
File environment_lock(const Lock *lock)
{
    Lock unpinned = *lock;
    unpinned.wheel = (Artifact){0};
    unpinned.builds.at = NULL;
    unpinned.builds.len = unpinned.builds.cap = 0;
    vec_each (build, lock->builds)
        vec_push(&unpinned.builds,
                 (ExtensionBuild){build->name, build->gpu_archs, build->environment, .megabytes = build->megabytes});
    return (File){ENVIRONMENT_LOCK, marked(strchr(lock_text(&unpinned), '\n') + 1)};
}
