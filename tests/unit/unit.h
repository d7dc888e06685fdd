/* cmocka, with tests that register themselves:  TEST(what_it_shows) { ... }
 * Each starts from the same random seed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "random_recipe.h"
#include "recipe/recipe.h"

void register_test(const char *name, CMUnitTestFunction run);

#define TEST(name)                                                 \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        register_test(#name, name);                                \
    }                                                              \
    static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

const Catalog *test_catalog(void);
const Recipe *recipe_from(const char *text);
Version version_from(const char *text);
Range range_from(const char *text);
