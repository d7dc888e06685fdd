#include "solve/conflict.h"

#include "solve/search.h"

enum { MOST_FACTS = 4 };

static const Node *list_without(const Node *list, size_t index)
{
    Node *shorter = node_new(NODE_LIST);
    shorter->file = list->file;
    shorter->line = list->line;
    vec_each (item, list->entries)
        if (item != list->entries.at + index)
            node_add(shorter, NULL, item->value);
    return shorter;
}

static bool still_conflicts(const Recipe **core, Key key, const Node *value, Hints hints)
{
    const Recipe *smaller = recipe_with(*core, key, value);
    if (!smaller || is_solvable(smaller, hints))
        return false;
    *core = smaller;
    return true;
}

static bool shrink_key(const Recipe **core, Key key, Hints hints)
{
    if (!(*core)->given[key])
        return false;
    if (still_conflicts(core, key, NULL, hints))
        return true;
    bool shrank = false;
    for (size_t i = (*core)->given[key]->entries.len; i-- > 0 && (*core)->given[key]->entries.len > 1;)
        shrank |= still_conflicts(core, key, list_without((*core)->given[key], i), hints);
    return shrank;
}

/* A key that goes brings in its default, which may clash in its turn: hence more than one pass. */
const Recipe *conflict_core(const Recipe *recipe, Hints hints)
{
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (Key key = KEY_COUNT; key-- > 0;)
            shrank |= shrink_key(&recipe, key, hints);
    }
    return recipe;
}

/* Where the search got furthest, its failures say the most. They are told in the order they were met. */
static Strings deciding_facts(Clashes clashes)
{
    Strings kept = {0}, facts = {0};
    for (Choice choice = CHOICE_COUNT; choice-- > 0;)
        vec_each (clash, clashes)
            if (clash->choice == choice && kept.len < MOST_FACTS && !strings_have(kept, clash->text))
                vec_push(&kept, clash->text);
    vec_each (clash, clashes)
        if (strings_have(kept, clash->text) && !strings_have(facts, clash->text))
            vec_push(&facts, clash->text);
    return facts;
}

Conflict conflict_analyse(const Recipe *recipe, Hints hints)
{
    Conflict conflict = {.core = conflict_core(recipe, hints)};
    Clashes clashes = {0};
    Search search = search_prepare(conflict.core, hints);
    search.clashes = &clashes;
    search_run(&search);
    conflict.facts = deciding_facts(clashes);
    conflict_find_fixes(&conflict, recipe, hints);
    return conflict;
}
