#include "resolve/own_packages.h"

#include "base/progress.h"
#include "resolve/git.h"
#include "resolve/source.h"

/* What every resolution of the recipe's own has. uv would run an extension's setup.py, so it is told of none. */
static Resolution for_recipe(const Stack *stack, Resolution resolution)
{
    const Recipe *recipe = stack->pick.recipe;
    Strings constraints = {0};
    strings_extend(&constraints, resolution.constraints);
    vec_each (constraint, recipe->constraints)
        vec_push(&constraints, constraint->text);
    resolution.constraints = strings_as_set(constraints);
    resolution.allows_sdists = true;
    resolution.index_options = index_options(recipe->indexes, recipe->links);
    vec_each (chosen, stack->extensions)
        if (!chosen->wheel && !resolution.alone)
            vec_push(&resolution.excluded, chosen->extension->source.name);
    return resolution;
}

static Strings requirements_of(const Stack *stack)
{
    const Recipe *recipe = stack->pick.recipe;
    Strings packages = {0};
    /* The solver has seen to the build, and PyPI's has no name. */
    vec_each (package, recipe->packages)
        vec_push(&packages, package->build && strings_have(recipe->catalog->defaults.torch_packages, package->name)
                                ? before(package->text, "+")
                                : package->text);
    return strings_as_set(packages);
}

/* With torch pinned, uv would rather go back to some ancient release of a package than fail. So it is asked without. */
const char *torch_for_packages(const Uv *uv, const Stack *stack, Pins kept)
{
    const Candidate *pick = &stack->pick;
    Resolution unpinned = for_recipe(stack, (Resolution){.requirements = requirements_of(stack), .pypi_only = true});
    vec_push(&unpinned.preferred, (Pin){.name = "torch", .version = pick->torch->version.text});
    vec_each (pin, kept)
        vec_push(&unpinned.preferred, pin->url ? *pin : (Pin){.name = pin->name, .version = pin_release(pin)});
    Pins pins;
    if (!unpinned.requirements.len || !uv_resolve(uv, pick, unpinned, &pins, &(Error){0}))
        return NULL;
    const Pin *torch = pins_find(pins, "torch");
    return torch && !same(torch->version, pick->torch->version.text) ? torch->version : NULL;
}

/* What the sources ask for. */
typedef struct {
    Strings to_run, to_build;
} Needs;

static void add_build_needs(Strings *needs, const Source *source)
{
    Strings declared = source->build_requires.len ? source->build_requires : STRINGS("setuptools", "wheel");
    vec_each (need, declared)
        if (!same(requirement_parse(*need).name, "torch")) /* it is built against ours, whichever it names */
            vec_push(needs, *need);
}

/* What an extra that was asked for needs, the package needs. */
static const char *with_extras(const char *need, const char *asked)
{
    const char *bracket = strchr(before(asked, "@;"), '[');
    Strings extras = split(bracket ? before(bracket + 1, "]") : "", ", ");
    vec_each (extra, extras)
        need = replaced(replaced(need, "'", "\""), format("extra == \"%s\"", *extra), "python_version >= \"3\"");
    return need;
}

static Pin kept_commit(Pin pin, Pins kept)
{
    const Pin *old = pins_find(kept, pin.name);
    if (old && same(old->url, pin.url) && same(old->ref, pin.ref))
        pin.commit = old->commit;
    return pin;
}

/* None where its marker leaves it out. */
static bool find_source(const Uv *uv, const Stack *stack, const Requirement *wanted, Pins kept, Pins *found, Error *err)
{
    if (wanted->url && starts_with(wanted->url, "git+")) {
        vec_push(found, kept_commit(git_pin(wanted->name, wanted->url), kept));
        return true;
    }
    Resolution alone = {.requirements = STRINGS(wanted->text),
                        .preferred = kept,
                        .alone = true,
                        .pypi_only = true,
                        .source_of = wanted->name};
    return uv_resolve(uv, &stack->pick, for_recipe(stack, alone), found, err);
}

static bool lock_extension(Lock *lock, const Uv *uv, const Stack *stack, const ChosenExtension *chosen, Pins kept,
                           Needs *needs, Error *err)
{
    const Requirement *wanted = &chosen->extension->source;
    const ExtensionFacts *facts = chosen->extension->facts ?: &(ExtensionFacts){0};
    const Defaults *defaults = &stack->pick.recipe->catalog->defaults;
    Pins found = {0};
    Source source;
    if (!find_source(uv, stack, wanted, kept, &found, err) || (found.len && !source_read(uv, found.at, &source, err)))
        return fail_within(err, "the extension %s", wanted->name);
    if (!found.len)
        return true;
    found.at->version = found.at->version ?: source.version ?: UNKNOWN_VERSION;
    vec_push(&lock->sets[PYTHON_EXTENSIONS].pins, *found.at);
    vec_push(&lock->builds, (ExtensionBuild){wanted->name, versions_text(chosen->gpu_archs), facts->environment,
                                             .megabytes = facts->megabytes ?: defaults->extension_megabytes});
    vec_each (need, source.requires)
        vec_push(&needs->to_run, with_extras(*need, wanted->text));
    add_build_needs(&needs->to_build, &source);
    strings_extend(&needs->to_build, facts->requires);
    strings_extend(&needs->to_build, defaults->build_requires);
    return true;
}

/* A build's tools are installed beside the environment, so their versions need not agree with those in it. */
static bool lock_tools(PinSet *set, const Uv *uv, const Stack *stack, Strings needs, Pins environment, Pins kept,
                       Error *err)
{
    const Recipe *recipe = stack->pick.recipe;
    Resolution resolution = stack_resolution(stack, strings_as_set(needs), kept);
    resolution.index_options = index_options(recipe->indexes, recipe->links);
    if (!needs.len || lock_beyond(set, uv, stack, resolution, environment, err))
        return true;
    if (!err->is_refusal)
        return false;
    progress("note: the sources ask for build tools that don't go together, so those are taken at any version: %s",
             join(strings_as_set(needs), ", "));
    Strings names = {0};
    vec_each (need, needs)
        if (!strchr(*need, ';'))
            vec_push(&names, requirement_parse(*need).name);
    resolution.requirements = stack_resolution(stack, strings_as_set(names), kept).requirements;
    return lock_beyond(set, uv, stack, resolution, environment, err) || fail_within(err, "the build tools");
}

static Strings build_needs_of(Pins packages, const Uv *uv, const Recipe *recipe)
{
    Strings needs = {0};
    vec_each (pin, packages) {
        Source source = {0};
        Error err;
        if (!pin_is_sdist(pin))
            continue;
        if (catalog_extension(recipe->catalog, pin->name) && takes_toolkit(recipe))
            progress("note: another package brings %s, which needs nvcc to build; name it under `extensions`",
                     pin->name);
        else if (!pin->commit)
            progress("note: %s %s has no wheel, and will be built from its source", pin->name, pin->version);
        Pin read = *pin;
        if (!source_read(uv, &read, &source, &err))
            progress("note: %s\nnote: list what its build needs under `packages`", err.message);
        add_build_needs(&needs, &source);
    }
    return needs;
}

static bool lock_packages(Lock *lock, const Uv *uv, const Stack *stack, Strings more, Pins environment, Pins kept,
                          Error *err)
{
    Strings packages = requirements_of(stack), offered = {0};
    strings_extend(&packages, more);
    vec_each (chosen, stack->extensions) {
        if (chosen->wheel) {
            vec_push(&offered, chosen->wheel->name);
            vec_push(&packages, format("%s @ %s", chosen->wheel->name, chosen->wheel->url));
        }
    }
    PinSet *set = &lock->sets[PYTHON_PACKAGES], *extensions = &lock->sets[PYTHON_EXTENSIONS];
    if ((packages.len || stack->pick.recipe->constraints.len) &&
        !lock_beyond(set, uv, stack, for_recipe(stack, stack_resolution(stack, packages, kept)), environment, err))
        return fail_within(err, "the recipe's packages");
    if (pins_find(set->pins, "deepspeed"))
        return refuse(err, stack->pick.deepspeed
                               ? "the recipe's packages bring a DeepSpeed of their own, in place of the stack's"
                               : "the recipe's packages need DeepSpeed, and the recipe says `deepspeed: none`");
    if (stack->pick.torch->tensorflow && pins_find(set->pins, "torch"))
        progress("note: the packages bring torch %s, whose CUDA is not held to the GPUs and the driver, and whose "
                 "libraries may overwrite TensorFlow's; give it a recipe of its own",
                 pins_find(set->pins, "torch")->version);
    Pins plain = pins_except(set->pins, offered);
    extensions->pins = pins_overlay(extensions->pins, pins_beyond(set->pins, plain));
    set->pins = plain;
    return true;
}

bool lock_own_packages(Lock *lock, const Uv *uv, const Stack *stack, Pins environment, const Pins kept[SET_COUNT],
                       Error *err)
{
    PinSet *sets = lock->sets;
    Needs needs = {0};
    vec_each (chosen, stack->extensions)
        if (!chosen->wheel && !lock_extension(lock, uv, stack, chosen, kept[PYTHON_EXTENSIONS], &needs, err))
            return false;
    return lock_tools(&sets[PYTHON_EXTENSION_TOOLS], uv, stack, needs.to_build, environment,
                      kept[PYTHON_EXTENSION_TOOLS], err) &&
           lock_packages(lock, uv, stack, needs.to_run, environment, kept[PYTHON_PACKAGES], err) &&
           lock_tools(&sets[PYTHON_PACKAGE_TOOLS], uv, stack,
                      build_needs_of(sets[PYTHON_PACKAGES].pins, uv, stack->pick.recipe),
                      pins_overlay(environment, sets[PYTHON_PACKAGES].pins), kept[PYTHON_PACKAGE_TOOLS], err);
}
