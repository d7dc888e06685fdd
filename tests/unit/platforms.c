/* Seeded recipes for every accelerator, system and framework. The solver's oracle knows CUDA on Linux alone. */
#include "base/arena.h"
#include "solve/solve.h"
#include "unit.h"

static const char *maybe(size_t odds, const char *key, Strings values)
{
    return random_below(odds) ? "" : format("%s: %s\n", key, values.at[random_below(values.len)]);
}

static const char *platform_recipe(void)
{
    Strings lines = {0};
    vec_push(&lines,
             maybe(2, "distro", STRINGS("macos", "windows", "ubuntu-22.04", "debian-13", "rocky-8", "rocky-10")));
    vec_push(&lines, maybe(2, "gpus",
                           STRINGS("mi300x", "mi355x", "gfx1201", "b580", "m3", "t4", "k80", "gh200", "[v100, b200]",
                                   "[a100, mi250]", "h100")));
    vec_push(&lines, maybe(4, "accelerator", strings_from(accelerator_names)));
    vec_push(&lines, maybe(8, "arch", STRINGS("x86_64", "aarch64")));
    vec_push(&lines, maybe(5, "driver", STRINGS("470", "535", "550", "12.8", "620")));
    vec_push(&lines, maybe(4, "install_driver", STRINGS("true")));
    vec_push(&lines, maybe(4, "tensorflow", STRINGS("latest", "2.8", "2.14", "2.15.0", "2.19", "2.22.7", "3")));
    vec_push(&lines, maybe(4, "torch", STRINGS("2.1", "2.5", "2.9", "2.16", "9")));
    vec_push(&lines, maybe(5, "python", STRINGS("3.8", "3.10", "3.12", "3.14", "2.7")));
    vec_push(&lines, maybe(8, "cuda", STRINGS("11.8", "12.5", "12.9", "13.0")));
    vec_push(&lines, maybe(8, "toolkit", STRINGS("11.2", "12.2", "{source: conda}", "{source: system}")));
    vec_push(&lines, maybe(4, "deepspeed",
                           STRINGS("none", "0.16.9", "{ops: []}", "{ops: [cpu_adam]}", "{ops: [deepspeed_shm_comm]}")));
    return join(lines, "");
}

static void hold_driver_install(const Stack *stack)
{
    const Recipe *recipe = stack->pick.recipe;
    Version branch = version_from(stack->install.branch);
    assert_false(branch.part[0] < stack->driver.part[0] || branch.part[0] < recipe->driver.part[0]);
    vec_each (gpu, recipe->gpus) {
        assert_false((*gpu)->max_driver.length && version_less((*gpu)->max_driver, branch));
        assert_false(stack->install.open_modules && version_less((*gpu)->capability, version_from("7.5")));
        assert_true(stack->install.open_modules || (*gpu)->capability.part[0] < 10);
    }
    assert_int_equal(strstr(stack->install.packages.at[0], "open") != NULL, stack->install.open_modules);
}

static void hold_stack(const Stack *stack)
{
    static const char *const build_starts[] = {"cu", "rocm", "xpu", "cpu", "cpu"};
    const Candidate *pick = &stack->pick;
    const Recipe *recipe = pick->recipe;
    assert_true(starts_with(pick->build->name, recipe->given[KEY_CUDA] ? "cu" : build_starts[recipe->accelerator]));
    assert_true(range_admits(pick->torch->python, pick->python.version));
    assert_int_equal(pick->torch->tensorflow != NULL, recipe->wants_tensorflow);
    vec_each (gpu, recipe->gpus) {
        assert_int_equal((*gpu)->accelerator, recipe->accelerator);
        assert_true(!(*gpu)->gfx || strings_have(pick->build->gfx, (*gpu)->gfx));
    }
    if (recipe->driver.length)
        assert_false(recipe->driver.part[0] < stack->driver.part[0]);
    if (same(recipe->distro->fact.id, "windows"))
        assert_true(!pick->deepspeed && pick->build->on_pypi == same(pick->build->name, "cpu"));
    if (recipe->distro->desktop || accelerator_of(recipe)->no_ops)
        assert_int_equal(stack->ops.len, 0);
    if (recipe->install_driver)
        hold_driver_install(stack);
    assert_non_null(stack_json(stack));
}

static void hold_conflict(const Recipe *recipe, const Conflict *conflict)
{
    if (!conflict->fixes.len)
        assert_string_equal(json_dumps(recipe_meaning(recipe), 0), "a recipe whose conflict has a fix");
    assert_true(conflict->causes.at->facts.len > 0);
    vec_each (fix, conflict->fixes) {
        Recipe fixed = {.catalog = recipe->catalog, .path = recipe->path};
        memcpy(fixed.given, recipe->given, sizeof fixed.given);
        vec_each (change, fix->changes)
            fixed.given[change->key] = change->value;
        assert_true(is_solvable(recipe_with(&fixed, KEY_NAME, NULL), (Hints){0}));
    }
}

TEST(every_platform_gets_its_own_build_or_a_fix_that_works)
{
    size_t solved = 0, conflicts = 0;
    for (int i = 0; i < 3000; i++) {
        ArenaMark mark = arena_mark();
        const Recipe *recipe = recipe_parse(platform_recipe(), "recipe.yaml", test_catalog(), &(Error){0});
        Stack stack;
        Conflict conflict;
        if (recipe && solve(recipe, (Hints){0}, &stack, &conflict)) {
            hold_stack(&stack);
            solved++;
        } else if (recipe) {
            hold_conflict(recipe, &conflict);
            conflicts++;
        }
        arena_release(mark);
    }
    assert_true(solved > 500 && conflicts > 300);
}
