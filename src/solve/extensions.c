#include "solve/extensions.h"

static bool has_cxx11_abi(const Candidate *c)
{
    const Defaults *defaults = &c->recipe->catalog->defaults;
    return !version_less(c->torch->version, defaults->cxx11_abi_from) ||
           strings_have(defaults->cxx11_abi_sooner, format("%s+%s", c->torch->version.text, c->build->name));
}

RULE(wheel_fits_torch)
{
    const WheelName *wheel = check->wheel;
    if (!same(wheel->platform, "any") &&
        !(strstr(wheel->platform, "linux") && ends_with(wheel->platform, c->recipe->arch->fact.id)))
        return broken(why, "the wheel of %s is for %s", wheel->name, wheel->platform);
    if (wheel->torch.length && !version_equal(wheel->torch, version_cut(c->torch->version, 2)))
        return broken(why, "the wheel of %s is for torch %s", wheel->name, wheel->torch.text);
    if (wheel->cuda.length && (!c->build->cuda.length || wheel->cuda.part[0] != c->build->cuda.part[0]))
        return broken(why, "the wheel of %s is for CUDA %s", wheel->name, wheel->cuda.text);
    return wheel->abi == ABI_UNTOLD || (wheel->abi == ABI_CXX11) == has_cxx11_abi(c) ||
           broken(why, "the wheel of %s is for the %s ABI, and %s has the other", wheel->name,
                  wheel->abi == ABI_CXX11 ? "C++11" : "old C++", torch_label(c));
}

RULE(wheel_fits_python)
{
    const WheelName *wheel = check->wheel;
    Version built;
    if (!starts_with(wheel->python, "cp3") || !version_parse(format("3.%s", wheel->python + strlen("cp3")), &built))
        return true;
    return version_equal(built, c->python.version) ||
           (same(wheel->python_abi, "abi3") && version_less(built, c->python.version)) ||
           broken(why, "the wheel of %s is for Python %s", wheel->name, built.text);
}

RULE(extension_has_a_gpu)
{
    if (c->recipe->accelerator != ACCELERATOR_CUDA)
        return broken(why, "%s is for NVIDIA GPUs alone", check->extension->source.name);
    vec_each (gpu, c->recipe->gpus)
        if (extension_target(check->extension->facts, (*gpu)->capability).length)
            return true;
    return broken(why, "%s has no kernels for %s, only for %s", check->extension->source.name,
                  gpu_label(c->recipe->gpus.at[0]), join(versions_text(check->extension->facts->gpus), " "));
}

void add_extension_checks(Checks *checks, const Recipe *recipe, Hints hints)
{
    vec_each (extension, recipe->extensions)
        if ((recipe->gpus.len || recipe->accelerator != ACCELERATOR_CUDA) && extension->facts &&
            extension->facts->gpus.len)
            vec_push(checks, (Check){.holds = extension_has_a_gpu, .extension = extension});
    vec_each (wheel, hints.wheels) {
        vec_push(checks, (Check){.holds = wheel_fits_torch, .reads = CHOICE_BIT(CHOICE_TORCH), .wheel = wheel});
        vec_push(checks, (Check){.holds = wheel_fits_python, .reads = CHOICE_BIT(CHOICE_PYTHON), .wheel = wheel});
    }
}

Hints favouring_wheels(const Recipe *recipe, Hints hints)
{
    hints.wheels = (WheelNames){0};
    vec_each (extension, recipe->extensions) {
        vec_each (wheel, extension->wheels) {
            vec_push(&hints.wheels, *wheel);
            if (is_solvable(recipe, hints))
                break;
            hints.wheels.len--;
        }
    }
    return hints;
}

static const WheelName *fitting_wheel(Stack *stack, const Extension *extension)
{
    Strings objections = {0};
    vec_each (wheel, extension->wheels) {
        const char *why;
        Check check = {.wheel = wheel};
        if (wheel_fits_torch(&stack->pick, &check, &why) && wheel_fits_python(&stack->pick, &check, &why))
            return wheel;
        vec_push(&objections, why);
    }
    if (objections.len)
        vec_push(&stack->notes, format("%s is compiled from its source, as %s", extension->source.name,
                                       join(strings_as_set(objections), "; ")));
    return NULL;
}

static Versions targets_of(Stack *stack, const Extension *extension)
{
    Versions targets = {0};
    vec_each (capability, stack->gpu_archs) {
        Version target = extension_target(extension->facts, *capability);
        if (target.length)
            vec_push(&targets, target);
        else
            vec_push(&stack->notes, format("%s has no kernels for GPUs of %s, and can't be used on those",
                                           extension->source.name, capability->text));
    }
    return versions_as_set(targets);
}

void choose_extensions(Stack *stack)
{
    vec_each (package, stack->pick.recipe->packages)
        if (!package->url && catalog_extension(stack->pick.recipe->catalog, package->name))
            vec_push(&stack->notes,
                     format("%s compiles against torch, which dsrecipe prepares for NVIDIA GPUs under Linux alone, so "
                            "its build may well fail; name a wheel of it, or give it a marker",
                            package->name));
    vec_each (extension, stack->pick.recipe->extensions) {
        ChosenExtension chosen = {extension, fitting_wheel(stack, extension), targets_of(stack, extension)};
        vec_push(&stack->extensions, chosen);
        stack->needs_toolchain |= !chosen.wheel;
    }
}
