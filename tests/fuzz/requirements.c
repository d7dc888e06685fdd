#include "fuzz.h"
#include "recipe/recipe.h"

void fuzz_one(const unsigned char *bytes, size_t size)
{
    Error err = {0};
    const Recipe *recipe = recipe_parse(format("requirements: %s", path_of(bytes, size)), "r.yaml", fuzz_catalog, &err);
    must(recipe || err.message);
    if (!recipe)
        return;
    must(recipe_meaning(recipe));
    vec_each (package, recipe->packages)
        must(*package->text != '-' && !strpbrk(package->text, "\r\n"));
}
