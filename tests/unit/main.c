#include "unit.h"

static VEC(struct CMUnitTest) tests;
static const Catalog *catalog;

static int reseed(void **state)
{
    (void)state;
    random_seed(0x5eed);
    return 0;
}

void register_test(const char *name, CMUnitTestFunction run)
{
    vec_push(&tests, (struct CMUnitTest){.name = name, .test_func = run, .setup_func = reseed});
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        _assert_string_equal(text ? text : "(null)", format("...%s...", part), file, line);
}

const Catalog *test_catalog(void)
{
    return catalog;
}

const Recipe *recipe_from(const char *text)
{
    Error err = {.message = ""};
    const Recipe *recipe = recipe_parse(text, "recipe.yaml", catalog, &err);
    assert_string_equal(err.message, "");
    return recipe;
}

Version version_from(const char *text)
{
    Version version = {0};
    assert_true(version_parse(text, &version));
    return version;
}

Range range_from(const char *text)
{
    Range range;
    assert_true(range_parse(text, &range));
    return range;
}

int main(void)
{
    Error err;
    catalog = catalog_load(NULL, &err);
    if (!catalog) {
        print_error("%s\n", err.message);
        return 1;
    }
    return _cmocka_run_group_tests("unit", tests.at, tests.len, NULL, NULL) != 0;
}
