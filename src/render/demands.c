#include "render/demands.h"

#include "base/quote.h"

static void add_setting(Strings *settings, const char *name, const char *value)
{
    vec_push(settings, format("%s=%s", name, quote_shell(value ?: "")));
}

Strings demands_for_script(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    bool has_packages = lock->sets[SYSTEM_RUNTIME].requested.len || lock->sets[SYSTEM_COMPILER].requested.len ||
                        lock->sets[SYSTEM_EXTRA].requested.len;
    Strings settings = {0};
    add_setting(&settings, "arch", stack->arch);
    add_setting(&settings, "distro", has_packages ? stack->distro : NULL);
    add_setting(&settings, "glibc", stack->glibc);
    add_setting(&settings, "cpu_flags", stack->ops.len ? join(stack->cpu_flags, " ") : NULL);
    add_setting(&settings, "gpu_archs", join(stack->gpu_archs, " "));
    add_setting(&settings, "driver", stack->driver);
    add_setting(&settings, "driver_floor", stack->driver_floor);
    add_setting(&settings, "driver_branch", stack->install_driver.branch);
    add_setting(&settings, "driver_distro", stack->install_driver.branch ? stack->distro : NULL);
    return settings;
}

json_t *demands_for_optest(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    json_t *json = json_pack("{s:s}", "accelerator", accelerator_names[stack->accelerator]);
    json_object_update(json, stack->tensorflow
                                 ? json_pack("{s:s, s:s, s:s}", "tensorflow", stack->tensorflow, "cuda", stack->toolkit,
                                             "cudnn", stack->cudnn)
                                 : json_pack("{s:s, s:s}", "torch", stack->torch, "torch_build", stack->torch_build));
    json_object_update(json, json_pack("{s:s?, s:o, s:o, s:o}", "deepspeed", stack->deepspeed, "ops",
                                       json_strings(stack->ops), "cpu_flags", json_strings(stack->cpu_flags),
                                       "gpu_archs", json_strings(stack->gpu_archs)));
    Strings extensions = {0};
    vec_each (pin, lock->sets[PYTHON_EXTENSIONS].pins)
        vec_push(&extensions, pin->name);
    json_object_update(json, json_pack("{s:o*}", "extensions", extensions.len ? json_strings(extensions) : NULL));
    return json;
}

Files findings_for_runtime(const Catalog *catalog)
{
    (void)catalog;
    return (Files){0};
}
