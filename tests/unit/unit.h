/* cmocka, with tests that register themselves:  TEST(what_it_shows) { ... } */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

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

/* The same sequence in every run: each test starts from one seed. */
size_t random_below(size_t limit);

const Catalog *test_catalog(void);
const Recipe *recipe_from(const char *text);
Version version_from(const char *text);
Range range_from(const char *text);
