#include "resolve/resolve.h"

#include "base/arena.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/worker.h"
#include "lockfile/wheel.h"
#include "resolve/base_image.h"
#include "resolve/conda_packages.h"
#include "resolve/fork.h"
#include "resolve/own_packages.h"
#include "resolve/places.h"
#include "resolve/project.h"
#include "resolve/signing_keys.h"
#include "resolve/stack.h"
#include "resolve/system.h"

/* Python packages have the same versions everywhere. The others belong to an architecture, or to a distro too. */
static bool still_applies(SetId id, const LockedStack *old, const Recipe *recipe)
{
    return id >= PYTHON_INSTALLER || (same(old->arch, recipe->arch->fact.id) &&
                                      (id >= CONDA_INSTALLER || same(old->distro, recipe->distro->fact.id)));
}

/* The old pins that the user did not ask to move. */
static bool find_kept(const Recipe *recipe, Relock relock, Pins kept[SET_COUNT], Error *err)
{
    Strings upgraded = {0}, locked = STRINGS(BASE_AS_PACKAGE);
    vec_each (name, relock.upgraded)
        strings_add(&upgraded, *name, package_name_normal(*name));
    for (SetId id = 0; relock.old && id < SET_COUNT; id++) {
        if (still_applies(id, &relock.old->stack, recipe))
            kept[id] = pins_except(relock.old->sets[id].pins, upgraded);
        vec_each (pin, relock.old->sets[id].pins)
            vec_push(&locked, pin->name);
    }
    /* An extension that a package brings is first found among the packages. */
    kept[PYTHON_PACKAGES] = pins_overlay(kept[PYTHON_EXTENSIONS], kept[PYTHON_PACKAGES]);
    /* Not every cell of a matrix has every package. */
    vec_each (name, relock.upgraded)
        if (relock.old && !recipe->matrix && !strings_have(locked, *name) &&
            !strings_have(locked, package_name_normal(*name)))
            return fail(err, "--upgrade-package: %s", unknown_word("package", *name, locked));
    return true;
}

static Hints hints_from(const Recipe *recipe, const Lock *old, const Pins kept[SET_COUNT])
{
    Hints hints = {0};
    const Pin *framework = pins_find(kept[PYTHON_STACK], recipe->wants_tensorflow ? "tensorflow" : "torch");
    if (framework && version_parse(before(replaced(framework->version, ".post", "+"), "+"), &hints.torch))
        hints.build = old->stack.torch_build;
    if (kept[PYTHON_DEEPSPEED].len)
        version_parse(kept[PYTHON_DEEPSPEED].at->version, &hints.deepspeed);
    return hints;
}

static bool follow_torch(const Stack *stack, const char *needed, Hints *hints)
{
    Hints following = *hints;
    if (!needed || hints->torch_needed.len || !range_parse(needed, &following.torch_needed))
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

/* As a preference, which the solver takes if it fits. */
static bool follow_deepspeed(const char *needed, Strings *tried, Hints *hints)
{
    if (!needed || strings_have(*tried, needed) || !version_parse(needed, &hints->deepspeed))
        return false;
    progress("the recipe's packages need DeepSpeed %s; solving again for that", needed);
    vec_push(tried, needed);
    return true;
}

/* Where the packages need another torch or DeepSpeed, the hints get that need. */
static bool follow_packages(const Uv *uv, const Stack *stack, Pins kept, Strings *tried, Hints *hints)
{
    StackNeeds needs = stack->pick.recipe->wants_tensorflow ? (StackNeeds){0} : stack_for_packages(uv, stack, kept);
    bool has_moved = follow_deepspeed(needs.deepspeed, tried, hints);
    return follow_torch(stack, needs.torch, hints) || has_moved;
}

/* What the clients of the distro and of conda-forge are asked, each in a process of its own. */
typedef struct {
    Lock *lock;
    const Stack *stack;
    const Pins *kept;
    Launcher *launcher;
    Answers *answers;
} Task;

static const char *system_sets(const void *context, Error *err)
{
    const Task *task = context;
    return lock_system(task->lock, task->stack, task->kept, task->launcher, err) ? lock_sets_text(task->lock) : NULL;
}

static const char *conda_sets(const void *context, Error *err)
{
    const Task *task = context;
    return lock_conda(task->lock, task->stack, task->kept, err) ? lock_sets_text(task->lock) : NULL;
}

/* One of those, unless it has been asked the same before. */
typedef struct {
    Worker worker;
    const char *question;
} Errand;

static void errand_cancel(Errand *errand)
{
    worker_cancel(&errand->worker);
}

#define SCOPED_ERRAND __attribute__((cleanup(errand_cancel))) Errand

static bool errand_start(Errand *errand, Work *work, const Task *task, Error *err)
{
    return memo_has(&task->answers->memo, errand->question) || worker_start(&errand->worker, work, task, err);
}

static bool errand_finish(Errand *errand, const Task *task, Error *err)
{
    Memo *memo = &task->answers->memo;
    const char *text = errand->worker.process
                           ? memo_keep(memo, errand->question, worker_finish(&errand->worker, err), err)
                           : memo_recall(memo, errand->question, err);
    return text && lock_sets_parse(text, task->lock, err);
}

void answers_close(Answers *answers)
{
    scratch_remove(&answers->folder);
}

static const Uv *open_uv(Answers *answers, Error *err)
{
    if (!answers->folder)
        answers->folder = scratch_make(err);
    return answers->folder && (answers->uv.program || uv_open(&answers->uv, answers->folder, err)) ? &answers->uv
                                                                                                   : NULL;
}

typedef enum { PICK_LOCKED, PICK_FAILED, PICK_AGAIN } Outcome;

/* The ecosystems know nothing of each other, so all are asked at once. A pick that proves a bad one changes the hints.
 */
static Outcome lock_sets(const Task *task, Strings *deepspeeds_tried, Hints *hints, Error *err)
{
    SCOPED_ERRAND system = {.question = system_question(task->stack, task->kept)};
    SCOPED_ERRAND conda = {.question = conda_question(task->stack, task->kept)};
    if (!errand_start(&system, system_sets, task, err) || !errand_start(&conda, conda_sets, task, err))
        return PICK_FAILED;
    const Uv *uv = open_uv(task->answers, err);
    if (!uv)
        return PICK_FAILED;
    if (follow_packages(uv, task->stack, task->kept[PYTHON_PACKAGES], deepspeeds_tried, hints))
        return PICK_AGAIN;
    if (lock_python(task->lock, uv, task->stack, task->kept, err))
        return errand_finish(&system, task, err) && errand_finish(&conda, task, err) ? PICK_LOCKED : PICK_FAILED;
    const char *missing = err->is_refusal ? unpublished_part(uv, task->stack) : NULL;
    if (!missing)
        return PICK_FAILED;
    progress("the index has no %s for this Python and platform; solving again without it", missing);
    vec_push(&hints->unpublished, missing);
    return PICK_AGAIN;
}

static bool is_condas_by_default(const Lock *lock)
{
    return lock->stack.toolkit_source == SOURCE_CONDA && !json_object_get(lock->recipe, key_name(KEY_TOOLKIT_SOURCE));
}

/* conda-forge has the same toolkits as NVIDIA's repository. A first lock takes those where that is out of reach, and a
 * later one keeps them. An outage moves no lock that has NVIDIA's. */
static const Recipe *with_condas_toolkit(const Stack *stack, Hints hints)
{
    const Recipe *recipe = stack->pick.recipe;
    if (stack->pick.source != SOURCE_NVIDIA_REPO || recipe->given[KEY_TOOLKIT_SOURCE])
        return NULL;
    Recipe *changed = arena_copy(recipe, sizeof *recipe);
    changed->toolkit_source = SOURCE_CONDA;
    changed->given[KEY_TOOLKIT_SOURCE] = node_of_text(toolkit_source_names[SOURCE_CONDA]);
    return is_solvable(changed, hints) ? changed : NULL;
}

static bool lock_stack(Lock *lock, Stack *stack, const Recipe *recipe, Relock relock, const Pins kept[SET_COUNT],
                       Error *err)
{
    BaseImage base = {0};
    Strings deepspeeds_tried = {0};
    Outcome outcome =
        recipe->distro->desktop || base_image_choose(recipe, relock, &base, err) ? PICK_AGAIN : PICK_FAILED;
    for (Hints hints = hints_from(recipe, relock.old, kept); outcome == PICK_AGAIN;) {
        Conflict conflict;
        if (!solve(recipe, hints, stack, &conflict))
            return refuse(err, "%s", conflict_text(&conflict));
        const Recipe *instead = with_condas_toolkit(stack, hints);
        if (instead && relock.old && is_condas_by_default(relock.old)) {
            recipe = instead;
            continue;
        }
        *lock = (Lock){.stack = locked_stack(stack)};
        lock->stack.base = base.name;
        lock->stack.library_path = base.library_path;
        if (!base_image_fits(&base, &lock->stack, err))
            return false;
        outcome =
            lock_sets(&(Task){lock, stack, kept, relock.launcher, relock.answers}, &deepspeeds_tried, &hints, err);
        if (outcome == PICK_FAILED && instead && strstr(err->message, KEY_OUT_OF_REACH "nvidia ") &&
            !(relock.old && relock.old->stack.toolkit_source == SOURCE_NVIDIA_REPO)) {
            progress("%s\nsolving again with the toolkit from conda-forge", err->message);
            recipe = instead;
            outcome = PICK_AGAIN;
        }
    }
    return outcome == PICK_LOCKED;
}

/* A published file never changes. A wheel that is added to an old release is not taken up. */
static bool hold_to_old_files(Pin *pin, const Pin *old, Error *err)
{
    if (!old || !same(old->version, pin->version) || !same(old->from, pin->from) || !same(old->url, pin->url) ||
        pin->commit || pin->path)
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

/* The date is in the set's step, so it moves only with the pins. */
static void keep_date(PinSet *set, const PinSet *old)
{
    if (old->date && set->date && old->pins.len == set->pins.len && !pins_beyond(set->pins, old->pins).len)
        set->date = old->date;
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
    if (!old.torch.length || !solve(pick->recipe, (Hints){0}, &fresh, &(Conflict){0}))
        return;
    if (version_equal(old.torch, pick->torch->version))
        note_if_kept(framework_package(pick->torch), old.torch, fresh.pick.torch->version);
    if (pick->deepspeed && version_equal(old.deepspeed, pick->deepspeed->version))
        note_if_kept("deepspeed", old.deepspeed, fresh.pick.deepspeed->version);
}

static void keep_wheels(Lock *lock, const Lock *old)
{
    Strings dropped = inherit_wheels(lock, old);
    vec_each (name, dropped)
        progress("note: the pinned wheel does not fit the new lock: %s; `dsrecipe build --wheel` pins another", *name);
}

/* With all that its project's files say. */
static const Recipe *read_in_full(const Recipe *recipe, Answers *answers, Error *err)
{
    if (!check_variables(recipe, err))
        return NULL;
    if (!recipe->project->questions.len)
        return recipe;
    const Uv *uv = open_uv(answers, err);
    return uv ? recipe_with_answers(recipe, uv, false, err) : NULL;
}

/* With what must be known of its fork and its conda packages before it can be solved. */
static const Recipe *settle(const Recipe *recipe, Answers *answers, const Pins kept[SET_COUNT], Error *err)
{
    if (!recipe->fork.url && !recipe->conda_packages.len)
        return recipe;
    const Uv *uv = open_uv(answers, err);
    const Recipe *forked = uv ? recipe_with_fork(recipe, uv, kept[PYTHON_DEEPSPEED], err) : NULL;
    return forked ? recipe_with_conda(forked, uv, kept, err) : NULL;
}

/* Where a package brings one that compiles against torch: a copy that has it as an extension. Else NULL. */
static const Recipe *with_brought_extensions(const Recipe *recipe, const Lock *lock)
{
    const Node *named = recipe->given[KEY_EXTENSIONS];
    Strings lines = {0};
    vec_each (pin, lock->sets[PYTHON_PACKAGES].pins)
        if (pin_is_sdist(pin) && catalog_extension(recipe->catalog, pin->name))
            vec_push(&lines, pin_requirement(pin));
    if (!lines.len)
        return NULL;
    Node *all = node_of_strings(lines);
    for (size_t i = 0; named && i < node_as_list(named)->entries.len; i++)
        node_add(all, NULL, node_as_list(named)->entries.at[i].value);
    const Recipe *extended = recipe_with(recipe, KEY_EXTENSIONS, all);
    if (extended)
        progress("the recipe's packages bring %s, to compile against torch; solving again for that",
                 join_words(lines, "and"));
    return extended;
}

static bool lock_all(Lock *lock, Stack *stack, const Recipe *recipe, Relock relock, const Pins kept[SET_COUNT],
                     Error *err)
{
    const Recipe *settled = settle(recipe, relock.answers, kept, err);
    if (!settled || !lock_stack(lock, stack, settled, relock, kept, err))
        return false;
    const Recipe *extended = with_brought_extensions(recipe, lock);
    return !extended || lock_all(lock, stack, extended, relock, kept, err);
}

static bool resolve(Lock *lock, const Recipe *as_read, Relock relock, Error *err)
{
    const Recipe *recipe = read_in_full(as_read, relock.answers, err);
    if (!recipe)
        return false;
    vec_each (note, recipe->notes)
        progress("note: %s", *note);
    Pins kept[SET_COUNT] = {0};
    Stack stack;
    if (!find_kept(recipe, relock, kept, err) || !lock_all(lock, &stack, recipe, relock, kept, err))
        return false;
    lock->recipe = recipe_meaning(as_read);
    lock->declared = declared_by(as_read, recipe);
    for (SetId id = 0; id < SET_COUNT; id++)
        vec_each (pin, lock->sets[id].pins)
            if (!hold_to_old_files(pin, pins_find(kept[id], pin->name), err))
                return false;
    for (SetId id = 0; relock.old && id < SET_COUNT; id++)
        keep_date(&lock->sets[id], &relock.old->sets[id]);
    if (relock.old)
        keep_wheels(lock, relock.old);
    give_notes(&stack, hints_from(recipe, relock.old, kept));
    /* What the clients said is held to the reader's rules before it replaces anything. */
    return lock_parse(lock_text(lock), "the new lock", err);
}

const Lock *lock_resolve(const Recipe *recipe, Relock relock, Error *err)
{
    Lock *lock = arena_new(Lock);
    return resolve(lock, recipe, relock, err) ? lock : NULL;
}
