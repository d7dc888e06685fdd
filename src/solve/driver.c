#include "solve/driver.h"

static Version later(Version a, Version b)
{
    return version_less(a, b) ? b : a;
}

Version ptx_driver(const TorchBuild *build)
{
    return version_cut(build->runtime->driver, 1);
}

DriverNeed driver_need(const Candidate *pick)
{
    const Recipe *recipe = pick->recipe;
    const Toolkit *newest = pick->build->runtime;
    if (takes_toolkit(recipe) && version_less(newest->version, pick->toolkit->version))
        newest = pick->toolkit;
    bool relies_on_floor = pick->minor_compat;
    DriverNeed need = {version_cut(newest->driver, 1), newest->driver_floor};
    vec_each (gpu, recipe->gpus) {
        relies_on_floor |= (*gpu)->max_driver.length && version_less((*gpu)->max_driver, need.oldest);
        need.oldest = later(need.oldest, (*gpu)->min_driver);
        need.floor = later(need.floor, (*gpu)->min_driver);
        if (!build_has_code_for(pick->build, *gpu))
            need.floor = later(need.floor, ptx_driver(pick->build));
    }
    if (relies_on_floor)
        need.oldest = need.floor;
    return need;
}

static Version lowest_branch(const Candidate *pick)
{
    return version_cut(later(driver_need(pick).oldest, pick->recipe->driver), 1);
}

/* The oldest that will do, as that is the nearest to a `driver` in the recipe, and the best tried. */
static Version fitting_branch(const Candidate *pick, Versions branches)
{
    Version lowest = lowest_branch(pick);
    vec_each (branch, branches) {
        bool fits = !version_less(*branch, lowest);
        vec_each (gpu, pick->recipe->gpus)
            fits &= !(*gpu)->max_driver.length || !version_less((*gpu)->max_driver, *branch);
        if (fits)
            return *branch;
    }
    return (Version){0};
}

static const Gpu *one_that_needs_open_modules(const Recipe *recipe)
{
    vec_each (gpu, recipe->gpus)
        if ((*gpu)->needs_open_modules ||
            !version_less((*gpu)->capability, recipe->catalog->defaults.open_modules.only))
            return *gpu;
    return NULL;
}

static const Gpu *one_that_needs_closed_modules(const Recipe *recipe)
{
    vec_each (gpu, recipe->gpus)
        if (version_less((*gpu)->capability, recipe->catalog->defaults.open_modules.gpu))
            return *gpu;
    return NULL;
}

bool driver_can_be_installed(const Candidate *pick, const Check *check, Why why)
{
    (void)check;
    const Recipe *recipe = pick->recipe;
    const Gpu *newer = one_that_needs_open_modules(recipe), *older = one_that_needs_closed_modules(recipe);
    Versions branches;
    if (!catalog_installer(recipe->catalog, recipe->distro, &branches))
        return broken(why, "dsrecipe knows no way to install the driver on %s", recipe->distro->fact.id);
    if (newer && older)
        return broken(why, "%s needs NVIDIA's open kernel modules, which can't run %s", gpu_label(newer),
                      gpu_label(older));
    vec_each (gpu, recipe->gpus)
        if ((*gpu)->max_driver.length && branches.len && version_less((*gpu)->max_driver, branches.at[0]))
            return broken(why, "branch %s is the last for %s, and the oldest to be had for %s is %s",
                          (*gpu)->max_driver.text, gpu_label(*gpu), recipe->distro->fact.id, branches.at[0].text);
    return fitting_branch(pick, branches).length ||
           broken(why, "the drivers to be had for %s are %s, and none is both %s or later and able to run the GPUs",
                  recipe->distro->fact.id, join_words(versions_text(branches), "and"), lowest_branch(pick).text);
}

static Strings for_branch(Strings names, Version branch)
{
    Strings filled = {0};
    vec_each (name, names)
        vec_push(&filled, replaced(*name, "{branch}", branch.text));
    return filled;
}

/* Where no GPU is named, it may be any. */
static bool may_have(const Recipe *recipe, Fabric fabric)
{
    vec_each (gpu, recipe->gpus)
        if ((*gpu)->fabric == fabric)
            return true;
    return !recipe->gpus.len;
}

DriverInstall driver_install(const Candidate *pick)
{
    const Recipe *recipe = pick->recipe;
    Versions branches;
    const DriverInstaller *installer = catalog_installer(recipe->catalog, recipe->distro, &branches);
    Version branch = fitting_branch(pick, branches);
    bool is_default = !version_less(branch, recipe->catalog->defaults.open_modules.branch);
    bool is_open = one_that_needs_open_modules(recipe) || (is_default && !one_that_needs_closed_modules(recipe));
    bool has_nvlink5 = is_open && may_have(recipe, FABRIC_NVLINK5);
    const char *stream = is_open ? installer->open_stream : installer->closed_stream;
    return (DriverInstall){
        .branch = branch.text,
        .open_modules = is_open,
        .from_nvidia = installer->from_nvidia,
        .stream = stream ? replaced(stream, "{branch}", branch.text) : NULL,
        .first = for_branch(installer->first, branch),
        .packages = for_branch(is_open ? installer->open : installer->closed, branch),
        .fabric =
            has_nvlink5 || may_have(recipe, FABRIC_NVSWITCH) ? for_branch(installer->fabric, branch) : (Strings){0},
        .nvlink5 = has_nvlink5 ? for_branch(installer->nvlink5, branch) : (Strings){0},
    };
}
