#include "recipe/platform.h"

#define KEYS(...) ((const Key[]){__VA_ARGS__, KEY_COUNT})

bool distro_has_accelerator(const Distro *distro, Accelerator accelerator)
{
    return distro->desktop ? strings_have(distro->desktop->accelerators, accelerator_names[accelerator])
                           : accelerator != ACCELERATOR_MPS;
}

static Accelerator implied_accelerator(const Recipe *recipe)
{
    Accelerator accelerator = ACCELERATOR_CUDA;
    if (recipe->gpus.len)
        return recipe->gpus.at[0]->accelerator;
    if (recipe->distro->desktop)
        read_accelerator(node_of_text(recipe->distro->desktop->accelerators.at[0]), &accelerator, &(Error){0});
    return accelerator;
}

static const Distro *implied_distro(const Recipe *recipe)
{
    vec_each (system, recipe->catalog->desktops)
        if (!distro_has_accelerator(recipe->distro, recipe->accelerator) &&
            distro_has_accelerator(system, recipe->accelerator))
            return system;
    return recipe->distro;
}

static bool refuse_keys(const Recipe *recipe, const char *setting, const Key *keys, Error *err)
{
    for (; *keys != KEY_COUNT; keys++)
        if (recipe->given[*keys])
            return fail_at(recipe->given[*keys], err, "%s has no use for %s", setting, key_name(*keys));
    return true;
}

static bool check_accelerator(const Recipe *recipe, Error *err)
{
    if (recipe->accelerator == ACCELERATOR_CUDA)
        return true;
    const char *setting = format("`accelerator: %s`%s", accelerator_names[recipe->accelerator],
                                 recipe->given[KEY_ACCELERATOR] ? "" : ", which this recipe implies,");
    return refuse_keys(recipe, setting, KEYS(KEY_DRIVER, KEY_INSTALL_DRIVER, KEY_TOOLKIT_VERSION, KEY_TOOLKIT_SOURCE),
                       err) &&
           refuse_keys(recipe, setting,
                       recipe->accelerator == ACCELERATOR_CPU ? KEYS(KEY_GPUS, KEY_GPUS_PER_NODE) : KEYS(KEY_CUDA),
                       err);
}

static bool check_desktop(const Recipe *recipe, Error *err)
{
    return !recipe->distro->desktop ||
           refuse_keys(recipe, format("%s, which gets Python packages alone,", recipe->distro->fact.id),
                       KEYS(KEY_INSTALL_DRIVER, KEY_TOOLKIT_VERSION, KEY_TOOLKIT_SOURCE, KEY_SYSTEM_PACKAGES, KEY_BASE,
                            KEY_FLAVOR, KEY_CPU, KEY_MODULES, KEY_GPUS_PER_NODE),
                       err);
}

static bool check_tensorflow(const Recipe *recipe, Error *err)
{
    const Node *tensorflow = recipe->given[KEY_TENSORFLOW], *deepspeed = recipe->given[KEY_DEEPSPEED_VERSION];
    if (!tensorflow)
        return true;
    if (recipe->distro->desktop || recipe->accelerator != ACCELERATOR_CUDA)
        return fail_at(tensorflow, err, "TensorFlow is locked for NVIDIA GPUs under Linux alone; on Windows, use WSL2");
    const char *setting = "`tensorflow`, which takes the place of torch and DeepSpeed,";
    bool declines_deepspeed = deepspeed && same(lowercase(deepspeed->text ?: ""), "none");
    return (declines_deepspeed || refuse_keys(recipe, setting, KEYS(KEY_DEEPSPEED_VERSION), err)) &&
           refuse_keys(recipe, setting,
                       KEYS(KEY_TORCH, KEY_DEEPSPEED_OPS, KEY_SKIP_CUDA_CHECK, KEY_DEEPSPEED_BUILD, KEY_FLAVOR), err);
}

bool platform_settle(Recipe *recipe, Error *err)
{
    if (!recipe->given[KEY_ACCELERATOR])
        recipe->accelerator = implied_accelerator(recipe);
    if (!recipe->given[KEY_DISTRO])
        recipe->distro = implied_distro(recipe);
    const Desktop *desktop = recipe->distro->desktop;
    if (desktop && !recipe->given[KEY_ARCH])
        recipe->arch = catalog_arch(recipe->catalog, desktop->arch);
    recipe->wants_tensorflow = recipe->given[KEY_TENSORFLOW];
    recipe->wants_deepspeed = !recipe->wants_tensorflow && !(desktop && desktop->no_deepspeed);
    if (recipe->given[KEY_DEEPSPEED_OPS])
        recipe->wants_deepspeed = true;
    recipe->devel &= !desktop;
    return check_tensorflow(recipe, err) && check_accelerator(recipe, err) && check_desktop(recipe, err);
}

const AcceleratorFacts *accelerator_of(const Recipe *recipe)
{
    return &recipe->catalog->accelerators.at[recipe->accelerator];
}

bool takes_cuda_build(const Recipe *recipe)
{
    return recipe->accelerator == ACCELERATOR_CUDA || recipe->given[KEY_CUDA];
}

bool takes_compiler(const Recipe *recipe)
{
    return !recipe->distro->desktop && !recipe->wants_tensorflow;
}

bool takes_toolkit(const Recipe *recipe)
{
    return takes_compiler(recipe) && recipe->accelerator == ACCELERATOR_CUDA;
}
