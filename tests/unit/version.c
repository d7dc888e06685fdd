#include "unit.h"

static bool admits(const char *range, const char *version)
{
    return range_admits(range_from(range), version_from(version));
}

TEST(versions_compare_by_number_and_not_by_text)
{
    assert_true(version_less(version_from("3.9"), version_from("3.10")));
    assert_false(version_equal(version_from("3.1"), version_from("3.10")));
    assert_true(version_equal(version_from("13"), version_from("13.0")));
    assert_true(version_less(version_from("570.86.10"), version_from("570.124.06")));
}

TEST(malformed_versions_and_ranges_are_refused)
{
    Strings bad = STRINGS("", "1.", ".1", "1..2", "a", "1.2.3.4.5", "99999999999", "-1", "=>2", "~=2", ">=", "1 2");
    vec_each (text, bad) {
        assert_false(version_parse(*text, &(Version){0}));
        assert_false(range_parse(*text, &(Range){0}));
    }
}

TEST(a_bare_version_is_its_whole_series)
{
    assert_true(admits("2.12", "2.12.1"));
    assert_true(admits("==2.12.*", "2.12.0"));
    assert_false(admits("2.1", "2.12.0"));
    assert_false(admits("2.12.0", "2.12.1"));
}

TEST(all_bounds_of_a_range_hold)
{
    assert_true(admits(">=2.8, <2.12, !=2.10", "2.11.0"));
    assert_false(admits(">=2.8, <2.12, !=2.10", "2.10.1"));
    assert_false(admits(">=2.8, <2.12, !=2.10", "2.12.0"));
    assert_true(admits("~=2.12.0", "2.12.1"));
    assert_false(admits("~=2.12.0", "2.13.0"));
}

static Range random_range(void)
{
    static const char *const symbols[] = {"", "!=", "<", "<=", ">", ">="};
    Strings clauses = {0};
    for (size_t count = 1 + random_below(2); count--;) {
        const char *symbol = symbols[random_below(COUNT(symbols))], *major = format("%zu", random_below(3));
        vec_push(&clauses,
                 random_below(2) ? format("%s%s", symbol, major) : format("%s%s.%zu", symbol, major, random_below(3)));
    }
    return range_from(join(clauses, ","));
}

TEST(ranges_overlap_where_trying_every_version_finds_one_in_both)
{
    for (int round = 0; round < 3000; round++) {
        Range a = random_range(), b = random_range();
        bool found = false;
        for (int i = 0; i < 4 * 4 * 2; i++) {
            Version version = {.part = {i / 8, i / 2 % 4, i % 2}, .length = 3};
            found |= range_admits(a, version) && range_admits(b, version);
        }
        assert_int_equal(ranges_overlap(a, b), found);
    }
}
