#include "findings/runtime_words.h"

json_t *runtime_words(const Catalog *catalog)
{
    const Catalog *built_in = catalog->overlay ? catalog_load(NULL, &(Error){0}) : catalog;
    Knowledge nothing = {.lore = lore_load(built_in, &(Error){0})};
    json_t *parts = json_object();
    vec_each (observation, nothing.lore->observations) {
        Finding finding = finding_from(SEEN(observation->fact.id), &nothing);
        vec_each (part, observation->parts)
            json_object_update_recursive(parts, json_pack("{s:{s:{s:s, s:s, s:s, s:s*}}}", *part, observation->fact.id,
                                                          "id", finding_id(&finding), "cause", finding.cause, "fix",
                                                          finding_fix(&finding), "errors", observation->errors));
    }
    return parts;
}
