/* Small changes that make a conflicting recipe solve. Each is proved by solving again. */
#include "solve/conflict.h"
#include "solve/ops.h"
#include "solve/search.h"

enum { MOST_FIXES = 3 };

/* What people would rather change comes first; their hardware comes last. */
static const Key easiest_first[] = {
    KEY_COMPAT,
    KEY_TOOLKIT_SOURCE,
    KEY_TOOLKIT_VERSION,
    KEY_CUDA,
    KEY_DEEPSPEED_VERSION,
    KEY_TORCH,
    KEY_PYTHON,
    KEY_TENSORFLOW,
    KEY_PACKAGES,
    KEY_REQUIREMENTS,
    KEY_EXTENSIONS,
    KEY_DEEPSPEED_OPS,
    KEY_ACCELERATOR,
    KEY_DISTRO,
    KEY_DRIVER,
    KEY_INSTALL_DRIVER,
    KEY_ARCH,
    KEY_GPUS,
};

/* Newer releases before older ones, and among each the nearest first. */
static Strings outward_from(Version origin, Strings texts)
{
    Versions versions = {0};
    vec_each (text, texts) {
        Version version;
        if (version_parse(*text, &version))
            vec_push(&versions, version);
    }
    versions = versions_as_set(versions);
    Strings ordered = {0};
    vec_each (version, versions)
        if (!version_less(*version, origin))
            vec_push(&ordered, version->text);
    for (size_t i = versions.len; i-- > 0;)
        if (version_less(versions.at[i], origin))
            vec_push(&ordered, versions.at[i].text);
    return ordered;
}

static Version first_bound(Range range)
{
    return range.len ? range.at[0].version : (Version){0};
}

/* The distro's other releases, which come next to it in the catalog, before other distros. */
static Strings other_distros(const Recipe *recipe)
{
    Strings kin = {0}, others = {0};
    const char *family = before(recipe->distro->fact.id, "-");
    vec_each (distro, recipe->catalog->distros)
        vec_push(starts_with(distro->fact.id, family) ? &kin : &others, distro->fact.id);
    strings_extend(&kin, others);
    return kin;
}

/* Nobody wants a CUDA version for its own sake, so the solver's own pick is better than the nearest. */
static Strings solvers_cuda(const Recipe *recipe, Key key, Hints hints)
{
    Search search = search_prepare(recipe_with(recipe, key, NULL), hints);
    if (!search_run(&search))
        return (Strings){0};
    return STRINGS(key == KEY_CUDA ? search.candidate.build->cuda.text : search.candidate.toolkit->version.text);
}

/* The values to try for a key that holds a single one, best first. */
static Strings alternatives(const Recipe *recipe, Key key)
{
    const Catalog *catalog = recipe->catalog;
    switch (key) {
    case KEY_COMPAT:
        return STRINGS("minor");
    case KEY_TOOLKIT_SOURCE:
        return strings_from(toolkit_source_names);
    case KEY_DEEPSPEED_VERSION:
        return recipe->wants_deepspeed ? outward_from(first_bound(recipe->deepspeed), catalog_ids(catalog->deepspeeds))
                                       : (Strings){0};
    case KEY_TORCH:
        return outward_from(first_bound(recipe->torch), catalog_ids(catalog->torches));
    case KEY_TENSORFLOW:
        return outward_from(first_bound(recipe->tensorflow), catalog_ids(catalog->tensorflows));
    case KEY_PYTHON:
        return outward_from(first_bound(recipe->python), versions_text(catalog->defaults.conda_python));
    case KEY_DISTRO:
        return other_distros(recipe);
    case KEY_DRIVER:
        return outward_from(recipe->driver, catalog_ids(catalog->drivers));
    case KEY_ARCH:
        return catalog_ids(catalog->arches);
    default:
        return (Strings){0};
    }
}

/* Takes as many items off the front of `rest` as the recipe can hold together; NULL if none. */
static const Node *take_fitting_items(const Recipe *recipe, Key key, const Node **rest, Hints hints)
{
    const Node *items = *rest;
    Node *taken = node_new(NODE_LIST), *left = node_new(NODE_LIST);
    vec_each (item, items->entries) {
        node_add(taken, NULL, item->value);
        if (!is_solvable(recipe_with(recipe, key, taken), hints)) {
            taken->entries.len--;
            node_add(left, NULL, item->value);
        }
    }
    *rest = left;
    return taken->entries.len ? taken : NULL;
}

static bool is_list_key(Key key)
{
    return key == KEY_GPUS || key == KEY_PACKAGES || key == KEY_REQUIREMENTS || key == KEY_EXTENSIONS ||
           key == KEY_DEEPSPEED_OPS;
}

/* The value nearest to what `wanted` has for the key, with which `recipe` solves. NULL if there is none. */
static const Node *nearest_value(const Recipe *recipe, const Recipe *wanted, Key key, Hints hints)
{
    if (is_list_key(key)) {
        const Node *items = node_as_list(wanted->given[key]);
        return take_fitting_items(recipe, key, &items, hints);
    }
    if (wanted != recipe && is_solvable(recipe_with(recipe, key, wanted->given[key]), hints))
        return wanted->given[key];
    Strings values =
        key == KEY_CUDA || key == KEY_TOOLKIT_VERSION ? solvers_cuda(recipe, key, hints) : alternatives(wanted, key);
    vec_each (value, values)
        if (is_solvable(recipe_with(recipe, key, node_of_text(*value)), hints))
            return node_of_text(*value);
    return NULL;
}

static const Recipe *without_easiest_line(const Recipe *recipe, const Cause *cause, Key spared)
{
    for (size_t i = 0; i < COUNT(easiest_first); i++) {
        Key key = easiest_first[i];
        const Recipe *looser =
            cause->blamed[key] && key != spared && key != KEY_TENSORFLOW ? recipe_with(recipe, key, NULL) : NULL;
        if (looser)
            return looser;
    }
    return NULL;
}

/* For a recipe with several conflicts: takes lines out until it solves, then puts back what it can. */
static const Recipe *loosen_until_solved(const Recipe *wanted, Key first, Hints hints)
{
    const Recipe *recipe = recipe_with(wanted, first, first == KEY_TENSORFLOW ? node_of_text("latest") : NULL);
    while (recipe && !is_solvable(recipe, hints)) {
        Cause cause = conflict_cause(recipe, hints);
        recipe = without_easiest_line(recipe, &cause, first);
    }
    for (size_t i = COUNT(easiest_first); recipe && i-- > 0;) {
        Key key = easiest_first[i];
        if (wanted->given[key] && !recipe->given[key])
            recipe = recipe_with(recipe, key, nearest_value(recipe, wanted, key, hints));
    }
    return recipe;
}

static bool same_value(const Node *a, const Node *b)
{
    return a && b ? same(value_text(node_as_list(a)), value_text(node_as_list(b))) : a == b;
}

/* For a fleet that no one build covers: the other images that it takes. */
static const char *fleet_split(const Recipe *wanted, const Recipe *fixed, Hints hints)
{
    const Node *rest = node_as_list(wanted->given[KEY_GPUS]);
    Strings groups = {0};
    for (const Node *group; (group = take_fitting_items(fixed, KEY_GPUS, &rest, hints));)
        vec_push(&groups, format("`gpus: %s`", value_text(group)));
    return groups.len > 1 && !rest->entries.len
               ? format("split the fleet into %zu recipes, with %s", groups.len, join_words(groups, "and"))
               : NULL;
}

static const char *lines_to_drop(const Node *wanted, const Node *kept)
{
    Strings lines = {0};
    vec_each (line, wanted->entries) {
        bool stays = false;
        for (size_t i = 0; kept && i < kept->entries.len; i++)
            stays |= kept->entries.at[i].value == line->value;
        if (!stays)
            vec_push(&lines, format("`%s` in %s", line->value->text, line->value->file));
    }
    return format("loosen or remove %s", join_words(lines, "and"));
}

static const char *change_text(const Recipe *wanted, const Recipe *fixed, Change change, Hints hints)
{
    const char *split = change.key == KEY_GPUS && change.value ? fleet_split(wanted, fixed, hints) : NULL;
    if (split)
        return split;
    if (change.key == KEY_REQUIREMENTS)
        return lines_to_drop(wanted->given[change.key], change.value);
    if (!change.value)
        return format("remove `%s`", key_name(change.key));
    const char *verb = change.key == KEY_DRIVER ? "change the machine's driver, and set" : "set";
    const char *caveat = same(change.value->text, "system") ? ", and install the toolkit yourself" : "";
    return format("%s `%s: %s`%s", verb, key_name(change.key), value_text(change.value), caveat);
}

static void add_fix(Conflict *conflict, const Recipe *wanted, const Recipe *fixed, Hints hints)
{
    if (!fixed || conflict->fixes.len == MOST_FIXES)
        return;
    Fix fix = {0};
    Strings steps = {0};
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (!same_value(wanted->given[key], fixed->given[key])) {
            /* A file's lines can't be set from the recipe. */
            vec_push(&fix.changes, (Change){key, key == KEY_REQUIREMENTS ? NULL : fixed->given[key]});
            vec_push(&steps, change_text(wanted, fixed, (Change){key, fixed->given[key]}, hints));
        }
    }
    fix.text = join_words(steps, "and");
    vec_each (earlier, conflict->fixes)
        if (same(earlier->text, fix.text))
            return;
    vec_push(&conflict->fixes, fix);
}

const Recipe *change_one_key(const Recipe *recipe, Key key, Hints hints)
{
    /* Most keys mean "anything" when left out, so if that doesn't help, no value will. */
    bool frees_when_absent =
        key != KEY_TOOLKIT_SOURCE && key != KEY_DISTRO && key != KEY_ARCH && key != KEY_GPUS && key != KEY_TENSORFLOW;
    bool solves_without = is_solvable(recipe_with(recipe, key, NULL), hints);
    if (frees_when_absent && !solves_without)
        return NULL;
    const Node *value = nearest_value(recipe, recipe, key, hints);
    /* To forget the only GPU, or the framework, is no fix. */
    return value || (solves_without && key != KEY_GPUS && key != KEY_TENSORFLOW) ? recipe_with(recipe, key, value)
                                                                                 : NULL;
}

void conflict_find_fixes(Conflict *conflict, const Recipe *recipe, Hints hints)
{
    const bool *blamed = conflict->causes.at->blamed;
    if (blamed[KEY_DEEPSPEED_OPS] && blamed[KEY_DEEPSPEED_CONFIG]) {
        const Recipe *longer = recipe_with(recipe, KEY_DEEPSPEED_OPS, ops_with_loaded(recipe));
        add_fix(conflict, recipe, is_solvable(longer, hints) ? longer : NULL, hints);
    }
    for (size_t i = 0; i < COUNT(easiest_first) && conflict->fixes.len < MOST_FIXES; i++)
        if (blamed[easiest_first[i]])
            add_fix(conflict, recipe, change_one_key(recipe, easiest_first[i], hints), hints);
    /* A default may be part of the trouble. */
    static const Key with_defaults[] = {KEY_DISTRO, KEY_TOOLKIT_SOURCE};
    for (size_t i = 0; i < COUNT(with_defaults) && conflict->fixes.len < MOST_FIXES; i++)
        if (!blamed[with_defaults[i]])
            add_fix(conflict, recipe, change_one_key(recipe, with_defaults[i], hints), hints);
    for (size_t i = 0; i < COUNT(easiest_first) && !conflict->fixes.len; i++)
        if (blamed[easiest_first[i]])
            add_fix(conflict, recipe, loosen_until_solved(recipe, easiest_first[i], hints), hints);
    /* Under a desktop system most lines mean something else, and none may come out alone. */
    if (!conflict->fixes.len && recipe->distro->desktop)
        add_fix(conflict, recipe, loosen_until_solved(recipe, KEY_DISTRO, hints), hints);
}
