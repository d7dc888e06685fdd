#include "lock/python.h"

#include "base/progress.h"

static Strings headline_requirements(const Stack *stack)
{
    const Candidate *pick = &stack->pick;
    Strings requirements = STRINGS(format("torch==%s", pick->torch->version.text));
    if (pick->deepspeed)
        vec_push(&requirements, format("deepspeed==%s", pick->deepspeed->version.text));
    return requirements;
}

static Resolution stack_resolution(const Stack *stack, Strings more, Pins preferred)
{
    const Candidate *pick = &stack->pick;
    Strings requirements = headline_requirements(stack);
    if (pick->deepspeed)
        strings_extend(&requirements, pick->deepspeed->requires);
    /* torch pins cuda-toolkit's version, and that pins the extras'. */
    if (stack->needs_toolchain)
        vec_push(&requirements, format("cuda-toolkit[%s]", join(pick->recipe->catalog->defaults.runtime_extras, ",")));
    strings_extend(&requirements, more);
    return (Resolution){.requirements = requirements, .constraints = stack->constraints, .preferred = preferred};
}

/* One name may be there twice. uv then takes the higher version that fits. */
static Pins joined(Pins first, Pins second)
{
    Pins both = {0};
    vec_each (pin, first)
        vec_push(&both, *pin);
    vec_each (pin, second)
        vec_push(&both, *pin);
    return both;
}

/* The toolkit is installed apart from the environment, so its versions need not agree with those there. */
static bool lock_toolkit(Lock *lock, const Uv *uv, const Stack *stack, Pins environment, Pins kept, Error *err)
{
    const Candidate *pick = &stack->pick;
    const Pin *torchs = pins_find(environment, "cuda-toolkit");
    bool is_torchs = torchs && version_equal(pick->toolkit->version, pick->build->cuda);
    Resolution resolution = {
        .requirements =
            STRINGS(format("cuda-toolkit[%s]==%s", join(pick->recipe->catalog->defaults.toolkit_extras, ","),
                           is_torchs ? torchs->version : format("%s.*", pick->toolkit->version.text))),
        .preferred = kept,
    };
    return uv_resolve(uv, pick, resolution, &lock->sets[PYTHON_TOOLKIT].pins, err);
}

/* Resolves the stack with more requirements, and keeps what that adds or changes. */
static bool lock_beyond(PinSet *set, const Uv *uv, const Stack *stack, Resolution resolution, Pins environment,
                        Error *err)
{
    Pins all;
    resolution.preferred = joined(environment, resolution.preferred);
    if (!uv_resolve(uv, &stack->pick, resolution, &all, err))
        return false;
    set->pins = pins_beyond(all, environment);
    return true;
}

static Strings user_packages(const Recipe *recipe)
{
    Strings packages = {0};
    vec_each (package, recipe->packages)
        vec_push(&packages, package->text);
    return strings_as_set(packages);
}

/* With torch pinned, uv would rather go back to some ancient release of a package than fail. So it is asked without. */
const char *torch_for_packages(const Uv *uv, const Stack *stack, Pins kept)
{
    const Candidate *pick = &stack->pick;
    Resolution unpinned = {.requirements = user_packages(pick->recipe), .allows_sdists = true};
    vec_push(&unpinned.preferred, (Pin){.name = "torch", .version = pick->torch->version.text});
    unpinned.preferred = joined(unpinned.preferred, kept);
    Pins pins;
    if (!unpinned.requirements.len || !uv_resolve(uv, pick, unpinned, &pins, &(Error){0}))
        return NULL;
    const Pin *torch = pins_find(pins, "torch");
    return torch && !same(torch->version, pick->torch->version.text) ? torch->version : NULL;
}

static bool lock_user_packages(Lock *lock, const Uv *uv, const Stack *stack, Pins environment, Pins kept, Error *err)
{
    Strings packages = user_packages(stack->pick.recipe);
    if (!packages.len)
        return true;
    Resolution resolution = stack_resolution(stack, packages, kept);
    resolution.allows_sdists = true;
    PinSet *set = &lock->sets[PYTHON_PACKAGES];
    if (!lock_beyond(set, uv, stack, resolution, environment, err))
        return fail_within(err, "the recipe's packages");
    if (pins_find(set->pins, "deepspeed"))
        return refuse(err, "the recipe's packages need DeepSpeed, and the recipe says `deepspeed: none`");
    vec_each (pin, set->pins)
        if (pin_is_sdist(pin))
            progress("note: %s %s has no wheel. It will be built with the locked packages alone, so list what its "
                     "build needs under `packages` too",
                     pin->name, pin->version);
    return true;
}

bool lock_python(Lock *lock, const Uv *uv, const Stack *stack, const Pins kept[SET_COUNT], Error *err)
{
    progress("resolving Python packages with uv");
    const Candidate *pick = &stack->pick;
    PinSet *sets = lock->sets;
    Pins environment;
    Resolution installer = {.requirements = STRINGS("uv"), .preferred = kept[PYTHON_INSTALLER]};
    if (!uv_resolve(uv, pick, stack_resolution(stack, (Strings){0}, kept[PYTHON_STACK]), &environment, err) ||
        !uv_resolve(uv, pick, installer, &sets[PYTHON_INSTALLER].pins, err))
        return false;
    sets[PYTHON_STACK].pins = pins_except(environment, STRINGS("deepspeed"));
    sets[PYTHON_DEEPSPEED].pins = pins_beyond(environment, sets[PYTHON_STACK].pins);

    Resolution build = stack_resolution(stack, pick->recipe->catalog->defaults.build_requires, kept[PYTHON_BUILD]);
    return (!stack->needs_toolchain || lock_toolkit(lock, uv, stack, environment, kept[PYTHON_TOOLKIT], err)) &&
           (!pick->deepspeed || lock_beyond(&sets[PYTHON_BUILD], uv, stack, build, environment, err)) &&
           lock_user_packages(lock, uv, stack, environment, kept[PYTHON_PACKAGES], err);
}

const char *unpublished_part(const Uv *uv, const Stack *stack)
{
    Strings parts = headline_requirements(stack);
    vec_each (part, parts) {
        Pins pins;
        Error err;
        Resolution alone = {.requirements = STRINGS(*part), .alone = true};
        if (!uv_resolve(uv, &stack->pick, alone, &pins, &err) && err.is_refusal)
            return *part;
    }
    return NULL;
}
