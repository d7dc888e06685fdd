#include "lock/resolve.h"

#include "base/arena.h"
#include "base/file.h"
#include "base/progress.h"
#include "lock/apt.h"
#include "lock/python.h"

/* The old pins that the user did not ask to move. */
static bool find_kept(Relock relock, Pins kept[SET_COUNT], Error *err)
{
    Strings upgraded = {0}, locked = {0};
    vec_each (name, relock.upgraded)
        strings_add(&upgraded, *name, package_name_normal(*name));
    for (SetId id = 0; relock.old && id < SET_COUNT; id++) {
        kept[id] = pins_except(relock.old->sets[id].pins, upgraded);
        vec_each (pin, relock.old->sets[id].pins)
            vec_push(&locked, pin->name);
    }
    vec_each (name, relock.upgraded)
        if (relock.old && !strings_have(locked, *name) && !strings_have(locked, package_name_normal(*name)))
            return fail(err, "--upgrade-package: %s", unknown_word("package", *name, locked));
    return true;
}

static Hints hints_from(const Lock *old, const Pins kept[SET_COUNT])
{
    Hints hints = {0};
    if (pins_find(kept[PYTHON_STACK], "torch") && version_parse(old->stack.torch, &hints.torch))
        hints.build = old->stack.torch_build;
    if (kept[PYTHON_DEEPSPEED].len)
        version_parse(kept[PYTHON_DEEPSPEED].at->version, &hints.deepspeed);
    return hints;
}

bool can_lock_distro(const Distro *distro)
{
    return same(distro->family, "debian");
}

static bool check_lockable(const Stack *stack, Error *err)
{
    const Candidate *pick = &stack->pick;
    Strings needs = {0};
    if (!can_lock_distro(pick->recipe->distro))
        vec_push(&needs, format("the packages of %s", pick->recipe->distro->fact.id));
    if (!pick->build->on_pypi)
        vec_push(&needs, format("torch %s+%s from PyTorch's index", pick->torch->version.text, pick->build->name));
    if (stack->needs_toolchain && pick->source != SOURCE_WHEELS)
        vec_push(&needs, format("toolkit %s from %s", pick->toolkit->version.text, toolkit_source_names[pick->source]));
    if (pick->python.from_conda)
        vec_push(&needs, format("Python %s from conda-forge", pick->python.version.text));
    return !needs.len || fail(err,
                              "this stack needs %s, which `lock` can't pin. `dsrecipe solve` says what led to it.\n"
                              "It pins Debian with its own Python, and the builds for CUDA 13 that `dsrecipe catalog "
                              "torch` lists on PyPI.",
                              join_words(needs, "and"));
}

static bool choose_base(const Recipe *recipe, const Lock *old, const char **base, Error *err)
{
    const Distro *distro = recipe->distro;
    if (recipe->base) {
        *base = recipe->base;
        return same(*base, "bootstrap") || strstr(*base, "@sha256:") ||
               fail_at(recipe->given[KEY_BASE], err, "a tag can move, so give the image's digest too: %s@sha256:...",
                       *base);
    }
    if (old && !json_object_get(old->recipe, key_name(KEY_BASE)) && same(old->stack.distro, distro->fact.id) &&
        same(old->stack.arch, recipe->arch->fact.id)) {
        *base = old->stack.base;
        return true;
    }
    const ForArch *digest = for_arch(distro->digest, recipe->arch);
    if (!digest)
        return fail(err, "the catalog has no digest for %s on %s; set `base`", distro->image, recipe->arch->fact.id);
    *base = format("%s@%s", distro->image, digest->text);
    return true;
}

static LockedStack locked_stack(const Stack *stack)
{
    const Candidate *pick = &stack->pick;
    const Recipe *recipe = pick->recipe;
    return (LockedStack){
        .name = recipe->name,
        .distro = recipe->distro->fact.id,
        .codename = recipe->distro->codename,
        .arch = recipe->arch->fact.id,
        .deb_arch = recipe->arch->deb,
        .flavor = stack->devel ? "devel" : "runtime",
        .python = pick->python.version.text,
        .gcc = pick->gcc.version.text,
        .torch = pick->torch->version.text,
        .torch_build = pick->build->name,
        .toolkit = pick->toolkit->version.text,
        .toolkit_source = toolkit_source_names[pick->source],
        .driver = stack->driver.text,
        .gpu_archs = versions_text(stack->gpu_archs),
        .march = recipe->cpu->march,
        .simd = recipe->cpu->simd,
        .cpu_flags = recipe->cpu->flags,
        .deepspeed = pick->deepspeed ? pick->deepspeed->version.text : NULL,
        .ops = stack->ops,
        .left_out = json_object_get(json_object_get(stack_json(stack), "deepspeed"), "left_out"),
        .skip_cuda_check = stack->skips_cuda_check,
    };
}

/* Where the packages need another torch and a stack with that one exists, the hints get that need. */
static bool follow_packages(const Uv *uv, const Stack *stack, Pins kept, Hints *hints)
{
    const char *needed = hints->torch_needed.len ? NULL : torch_for_packages(uv, stack, kept);
    Hints following = *hints;
    if (!needed || !range_parse(needed, &following.torch_needed))
        return false;
    if (!is_solvable(stack->pick.recipe, following)) {
        progress("the newest of the recipe's packages need torch %s, which does not fit the recipe; looking for "
                 "releases that take torch %s",
                 needed, stack->pick.torch->version.text);
        return false;
    }
    progress("the recipe's packages need torch %s; solving again for that", needed);
    *hints = following;
    return true;
}

/* Solves and resolves the Python side, and solves again when that shows the pick to be a bad one. */
static bool lock_stack(Lock *lock, Stack *stack, const Recipe *recipe, const Lock *old, const Pins kept[SET_COUNT],
                       Error *err)
{
    SCRATCH folder = scratch_make(err);
    Uv uv = {0};
    for (Hints hints = hints_from(old, kept); folder;) {
        Conflict conflict;
        if (!solve(recipe, hints, stack, &conflict))
            return refuse(err, "%s", conflict_text(&conflict));
        *lock = (Lock){.recipe = recipe_meaning(recipe), .stack = locked_stack(stack)};
        if (!check_lockable(stack, err) || !choose_base(recipe, old, &lock->stack.base, err) ||
            (!uv.program && !uv_open(&uv, folder, err)))
            return false;
        if (follow_packages(&uv, stack, kept[PYTHON_PACKAGES], &hints))
            continue;
        if (lock_python(lock, &uv, stack, kept, err))
            return true;
        const char *missing = err->is_refusal ? unpublished_part(&uv, stack) : NULL;
        if (!missing)
            return false;
        progress("the index has no %s for this Python and platform; solving again without it", missing);
        vec_push(&hints.unpublished, missing);
    }
    return false;
}

/* A published file never changes. A wheel that is added to an old release is not taken up. */
static bool hold_to_old_files(Pin *pin, const Pin *old, Error *err)
{
    if (!old || !same(old->version, pin->version))
        return true;
    size_t still_there = 0;
    vec_each (was, old->files) {
        vec_each (is, pin->files) {
            if (!same(was->name, is->name))
                continue;
            if (!same(was->sha256, is->sha256))
                return refuse(err,
                              "%s now has the SHA-256 %s, and the lock has %s. If you trust the change, run "
                              "`dsrecipe lock --upgrade-package %s`",
                              is->name, is->sha256, was->sha256, pin->name);
            still_there++;
        }
    }
    if (still_there == old->files.len)
        *pin = *old;
    return true;
}

static void note_if_kept(const char *name, Version kept, Version newest)
{
    if (!version_equal(kept, newest))
        progress("note: %s stays at %s, as in the old lock; `--upgrade-package %s` tries %s", name, kept.text, name,
                 newest.text);
}

static void give_notes(const Stack *stack, Hints old)
{
    const Candidate *pick = &stack->pick;
    vec_each (note, stack->notes)
        progress("note: %s", *note);
    Stack fresh;
    if (!solve(pick->recipe, (Hints){0}, &fresh, &(Conflict){0}))
        return;
    if (version_equal(old.torch, pick->torch->version))
        note_if_kept("torch", old.torch, fresh.pick.torch->version);
    if (pick->deepspeed && version_equal(old.deepspeed, pick->deepspeed->version))
        note_if_kept("deepspeed", old.deepspeed, fresh.pick.deepspeed->version);
}

static bool resolve(Lock *lock, const Recipe *recipe, Relock relock, Error *err)
{
    Pins kept[SET_COUNT] = {0}, kept_debs = {0};
    Stack stack;
    if (!find_kept(relock, kept, err) || !lock_stack(lock, &stack, recipe, relock.old, kept, err))
        return false;
    for (SetId id = 0; is_deb_set(id); id++)
        kept_debs = pins_overlay(kept_debs, kept[id]);
    if (!lock_debs(lock, &stack, kept_debs, err))
        return false;
    for (SetId id = 0; id < SET_COUNT; id++)
        vec_each (pin, lock->sets[id].pins)
            if (!hold_to_old_files(pin, pins_find(kept[id], pin->name), err))
                return false;
    give_notes(&stack, hints_from(relock.old, kept));
    /* What the clients said is held to the reader's rules before it replaces anything. */
    return lock_parse(lock_text(lock), "the new lock", err);
}

const Lock *lock_resolve(const Recipe *recipe, Relock relock, Error *err)
{
    Lock *lock = arena_new(Lock);
    return resolve(lock, recipe, relock, err) ? lock : NULL;
}
