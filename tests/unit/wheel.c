/* What `lock` does with the pins of released locks, whose archives a test can't reach. */
#include "lockfile/wheel.h"
#include "unit.h"

static Lock *released(const char *name)
{
    Lock *lock = lock_load(format("tests/released/4/%s.lock", name), &(Error){0});
    assert_non_null(lock);
    return lock;
}

static Lock *without_its_wheel(Lock *lock)
{
    lock->wheel = (Artifact){0};
    return lock;
}

TEST(a_released_pin_is_kept_until_its_inputs_change)
{
    const Lock *old = released("pinned");
    Lock *lock = without_its_wheel(released("pinned"));
    assert_int_equal(inherit_wheels(lock, old).len, 0);
    assert_string_equal(lock_text(lock), lock_text(old));

    lock = without_its_wheel(released("pinned"));
    lock->stack.gpu_archs = STRINGS("9.0");
    assert_string_equal(join(inherit_wheels(lock, old), " "), old->wheel.name);
    assert_null(lock->wheel.name);
}

TEST(an_extensions_released_pin_is_kept_until_its_inputs_change)
{
    Lock *old = released("project"), *lock = released("project");
    const char *name = "torch_scatter-2.1.2-1_80db032dd1bc41f46ea24d64-cp311-cp311-linux_x86_64.whl";
    old->builds.at[0].wheel.name = name;
    assert_int_equal(inherit_wheels(lock, old).len, 0);
    assert_string_equal(lock->builds.at[0].wheel.name, name);

    lock = released("project");
    lock->builds.at[0].environment = STRINGS("FORCE_ONLY_CPU=1");
    assert_string_equal(join(inherit_wheels(lock, old), " "), name);
    assert_null(lock->builds.at[0].wheel.name);
}
