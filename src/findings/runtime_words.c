#include "findings/runtime_words.h"

json_t *runtime_words(const char *part)
{
    Knowledge nothing = {.lore = lore_load(catalog_load(NULL, &(Error){0}), &(Error){0})};
    json_t *words = json_object();
    vec_each (observation, nothing.lore->observations) {
        if (!strings_have(observation->parts, part))
            continue;
        Finding finding = finding_from(SEEN(observation->fact.id), &nothing);
        json_object_set(words, observation->fact.id,
                        json_pack("{s:s, s:s, s:s, s:s*}", "id", finding_id(&finding), "cause", finding.cause, "fix",
                                  finding_fix(&finding), "errors", observation->errors));
    }
    return words;
}
