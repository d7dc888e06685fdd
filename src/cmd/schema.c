#include "recipe/schema.h"

#include "cmd/command.h"

static bool run(const Arguments *arguments, Error *err)
{
    const Catalog *catalog = catalog_load(arguments->catalog, err);
    if (catalog)
        puts(json_pretty(recipe_schema(catalog)));
    return catalog;
}

const Command schema_command = {
    .name = "schema",
    .summary = "Print a JSON Schema of recipes, for an editor.",
    .details = "Most editors take it from a first line in the recipe: # yaml-language-server: "
               "$schema=recipe.schema.json",
    .examples = {"dsrecipe schema >recipe.schema.json"},
    .run = run,
};
