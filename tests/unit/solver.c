#include "base/arena.h"
#include "oracle.h"
#include "unit.h"

enum { RECIPES = 10000, LONG_RECIPES = 12, LONG_LIST = 120, MOST_LINES = 12 };

static bool has_stack(const Recipe *recipe)
{
    return oracle_newest_torch(recipe, recipe->compat != COMPAT_STRICT);
}

/* To leave such a line out is to set it to something else, so that proves nothing. A GPU may set the arch. */
static bool is_a_setting(const Recipe *core, Key key)
{
    return key == KEY_DISTRO || key == KEY_ARCH || (key == KEY_GPUS && same(core->arch->fact.id, "aarch64"));
}

/* These give what is wrong with an answer, or NULL. */

static const char *judge_stack(const Recipe *recipe, const Stack *stack)
{
    const Torch *strictly = recipe->compat == COMPAT_MINOR ? NULL : oracle_newest_torch(recipe, false);
    if (!oracle_accepts(&stack->pick))
        return "the stack breaks a rule";
    if (stack->pick.minor_compat && (strictly || recipe->compat == COMPAT_STRICT))
        return "it relies on minor-version compatibility without need or leave";
    if (stack->pick.torch != (strictly ? strictly : oracle_newest_torch(recipe, true)))
        return "a newer torch fits";
    if (stack->skips_cuda_check && !recipe->skip_cuda_check)
        return "it skips the CUDA check unasked";
    vec_each (op, recipe->ops)
        if (!strings_have(stack->ops, (*op)->fact.id))
            return "an op that was asked for is missing";
    return stack->gpu_archs.len ? NULL : "it builds for no GPU";
}

static const char *judge_conflict(const Recipe *recipe, const Conflict *conflict)
{
    if (has_stack(recipe))
        return "there is a stack";
    vec_each (cause, conflict->causes) {
        if (has_stack(cause->core))
            return "the lines that it blames do hold together";
        for (Key key = 0; key < KEY_COUNT; key++)
            if (cause->blamed[key] && !is_a_setting(cause->core, key) &&
                !has_stack(recipe_with(cause->core, key, NULL)))
                return format("%s is blamed without need", key_name(key));
        if (!cause->facts.len)
            return "it gives no reason";
    }
    vec_each (fix, conflict->fixes) {
        const Recipe *fixed = recipe;
        vec_each (change, fix->changes)
            fixed = recipe_with(fixed, change->key, change->value);
        if (!has_stack(fixed))
            return format("this is no fix: %s", fix->text);
    }
    if (split(conflict_text(conflict), "\n").len > MOST_LINES)
        return "the message is too long";
    return conflict->fixes.len ? NULL : "it has no fix";
}

TEST(the_solver_agrees_with_brute_force)
{
    int solved = 0;
    for (int round = 0; round < RECIPES; round++) {
        ArenaMark mark = arena_mark();
        const char *text = random_recipe(test_catalog());
        const Recipe *recipe = recipe_from(text);
        Stack stack;
        Conflict conflict;
        bool has_answer = solve(recipe, (Hints){0}, &stack, &conflict);
        const char *fault = has_answer ? judge_stack(recipe, &stack) : judge_conflict(recipe, &conflict);
        if (fault)
            assert_string_equal(format("%s, for:\n%s", fault, text), "");
        solved += has_answer;
        arena_release(mark);
    }
    assert_true(solved >= RECIPES / 4 && solved <= RECIPES * 3 / 4);
}

/* These are too long to be examined line by line, so the conflict is found on a digest. */
TEST(long_lists_get_true_conflicts_and_true_fixes)
{
    int conflicts = 0;
    for (int round = 0; round < LONG_RECIPES; round++) {
        ArenaMark mark = arena_mark();
        const Catalog *catalog = test_catalog();
        const char *text = format("packages: [%s]\nconstraints: [%s]\n", join(random_lines(catalog, LONG_LIST), ", "),
                                  join(random_lines(catalog, random_below(2) * LONG_LIST), ", "));
        const Recipe *recipe = recipe_from(text);
        Stack stack;
        Conflict conflict;
        bool has_answer = solve(recipe, (Hints){0}, &stack, &conflict);
        const char *fault = has_answer ? judge_stack(recipe, &stack) : judge_conflict(recipe, &conflict);
        if (fault)
            assert_string_equal(format("%s, for:\n%s", fault, text), "");
        conflicts += !has_answer;
        arena_release(mark);
    }
    assert_true(conflicts >= LONG_RECIPES / 2);
}
