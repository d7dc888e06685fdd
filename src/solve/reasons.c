#include "solve/reasons.h"

#include "solve/blame.h"

static const char *as_asked(const Recipe *recipe, Key key, const char *otherwise)
{
    return recipe->given[key] ? format("the recipe asks for %s", value_text(recipe->given[key])) : otherwise;
}

/* `usual` where the most preferred value was taken, and else what stood against that one. */
static const char *unless_held_back(const Search *search, Choice choice, const char *usual, const char *instead)
{
    const char *objection = search->taken[choice] ? blame_option(search, choice, 0) : NULL;
    return objection ? format("%s: %s", instead, objection) : usual;
}

static const char *torch_reason(const Search *search)
{
    const Candidate *pick = &search->candidate;
    const TorchOption *options = search->options.torches.at;
    size_t first_build = 0;
    while (options[first_build].torch != pick->torch)
        first_build++;
    const char *version = as_asked(pick->recipe, KEY_TORCH, "the newest");
    if (first_build)
        version = unless_held_back(search, CHOICE_TORCH, version, "the newest that fits");
    if (pick->build->on_pypi)
        return format("%s; PyPI's default build", version);
    if (pick->recipe->cpu_only)
        return format("%s; from PyTorch's index", version);
    if (pick->recipe->given[KEY_CUDA])
        return format("%s; the build for the recipe's CUDA", version);
    const char *objection = blame_option(search, CHOICE_TORCH, first_build);
    return objection && !first_build ? format("%s; from PyTorch's index, as %s", version, objection)
                                     : format("%s; from PyTorch's index", version);
}

static const char *tool_reason(const Search *search, Choice choice, Tool tool, const char *usual)
{
    const char *distro = search->candidate.recipe->distro->fact.id;
    if (tool.from_conda && search->candidate.source == SOURCE_CONDA)
        return unless_held_back(search, choice, "from conda-forge, with the toolkit", "from conda-forge");
    if (tool.from_conda)
        return unless_held_back(search, choice, format("from conda-forge, as %s lacks it", distro), "from conda-forge");
    return unless_held_back(search, choice, usual, format("packaged by %s", distro));
}

static void give_reasons(Stack *stack, const Search *search)
{
    const Candidate *pick = &stack->pick;
    const Recipe *recipe = pick->recipe;
    const char *distros_own = format("%s's own", recipe->distro->fact.id);
    const char **reasons = stack->reasons;
    reasons[CHOICE_TORCH] = torch_reason(search);
    reasons[CHOICE_DEEPSPEED] = unless_held_back(
        search, CHOICE_DEEPSPEED, as_asked(recipe, KEY_DEEPSPEED_VERSION, "the newest"), "the newest that fits");
    reasons[CHOICE_PYTHON] =
        tool_reason(search, CHOICE_PYTHON, pick->python, as_asked(recipe, KEY_PYTHON, distros_own));
    reasons[CHOICE_GCC] = tool_reason(search, CHOICE_GCC, pick->gcc, distros_own);
    if (recipe->cpu_only)
        return;
    reasons[CHOICE_TOOLKIT] =
        unless_held_back(search, CHOICE_TOOLKIT, as_asked(recipe, KEY_TOOLKIT_VERSION, "the same as torch's CUDA"),
                         "the nearest to torch's CUDA that fits");
    reasons[CHOICE_SOURCE] =
        unless_held_back(search, CHOICE_SOURCE, as_asked(recipe, KEY_TOOLKIT_SOURCE, "needs nothing but PyPI"),
                         "the simplest that fits");
}

static void note_driver(Stack *stack, Hints hints)
{
    const Candidate *pick = &stack->pick;
    const Recipe *recipe = pick->recipe;
    if (!recipe->driver.length)
        return;
    if (version_less(recipe->driver_cuda, pick->build->cuda) ||
        version_less(recipe->driver_cuda, pick->toolkit->version))
        vec_push(&stack->notes, format("the driver's CUDA is %s, so this stack relies on minor-version compatibility: "
                                       "machine code runs, but PTX can't be compiled",
                                       recipe->driver_cuda.text));
    if (pick->minor_compat)
        return;
    Search relaxed = search_prepare(recipe_with(recipe, KEY_COMPAT, node_of_text("minor")), hints);
    if (search_run(&relaxed) && version_less(pick->torch->version, relaxed.candidate.torch->version))
        vec_push(&stack->notes, format("the driver caps CUDA at %s; %s fits with `compat: minor`",
                                       recipe->driver_cuda.text, torch_label(&relaxed.candidate)));
}

static void note_assumption(Stack *stack, const char *what, Version version, const char *assumed_like)
{
    if (assumed_like)
        vec_push(&stack->notes, format("%s %s is newer than the catalog, so it is taken to be like %s", what,
                                       version.text, assumed_like));
}

void explain_stack(Stack *stack, const Search *search, Hints hints)
{
    const Recipe *recipe = stack->pick.recipe;
    give_reasons(stack, search);
    note_driver(stack, hints);
    note_assumption(stack, "torch", stack->pick.torch->version, stack->pick.torch->assumed_like);
    if (stack->pick.deepspeed)
        note_assumption(stack, "DeepSpeed", stack->pick.deepspeed->version, stack->pick.deepspeed->assumed_like);
    if (stack->skips_cuda_check)
        vec_push(&stack->notes,
                 format("DeepSpeed would refuse toolkit %s for torch's CUDA %s; the recipe skips that check",
                        stack->pick.toolkit->version.text, stack->pick.build->cuda.text));
    if (!recipe->given[KEY_ARCH] && !same(recipe->arch->fact.id, recipe->catalog->defaults.arch))
        vec_push(&stack->notes, format("arch is %s, as the GPU is only in such machines", recipe->arch->fact.id));
    if (same(recipe->cpu->march, "native"))
        vec_push(&stack->notes, "`cpu: native` ties the CPU ops to machines like the one that builds them");
}
