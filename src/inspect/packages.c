/* The installed packages, against the lock's. */
#include <strings.h>

#include "base/path.h"
#include "inspect/inspect.h"
#include "lockfile/export.h"

enum { MOST_NAMED = 8 };

typedef struct {
    const char *kind;
    Pins locked;
    Installeds installed;
    bool may_have_others;
} Inventory;

static const char *some_of(Strings items)
{
    Strings first = items;
    first.len = items.len < MOST_NAMED ? items.len : MOST_NAMED;
    return format("%s%s", join(first, "; "),
                  items.len > first.len ? format("; and %zu more", items.len - first.len) : "");
}

static const Installed *find_installed(Installeds installed, const char *name)
{
    vec_each (package, installed)
        if (same(package->name, name))
            return package;
    return NULL;
}

/* A package may spell its own version otherwise than its index does: 2024.07.04 for 2024.7.4. */
static bool is_same_version(const char *a, const char *b)
{
    Version first, second;
    return strcasecmp(a, b) == 0 ||
           (version_parse(a, &first) && version_parse(b, &second) && version_equal(first, second));
}

/* What comes from an address is pinned by its hash or commit, and may tell its version otherwise each time.
 * A project's own version moves with its code, which the lock does not hold. */
static bool is_at_its_pin(const Installed *package, const Pin *pin)
{
    return is_same_version(package->version, pin->version) || (pin->path && !pin->files.len) ||
           ((pin->url || pin->path) &&
            (same(pin->version, UNKNOWN_VERSION) || is_same_version(before(package->version, "+"), pin_release(pin))));
}

static void compare(const Inspector *inspector, Inventory inventory)
{
    Strings drift = {0}, others = {0};
    vec_each (pin, inventory.locked)
        if (!find_installed(inventory.installed, pin->name))
            vec_push(&drift, format("%s %s is missing", pin->name, pin->version));
    vec_each (package, inventory.installed) {
        const Pin *pin = pins_find(inventory.locked, package->name);
        if (!pin)
            vec_push(&others, format("%s %s", package->name, package->version));
        else if (!is_at_its_pin(package, pin))
            vec_push(&drift, format("%s is %s, not %s", pin->name, package->version, pin->version));
    }
    if (drift.len)
        add_finding(inspector, NULL, SEEN("packages-differ", "kind", inventory.kind, "packages", some_of(drift)));
    if (others.len && !inventory.may_have_others && locked_list(inspector->environment->lock, KEY_RUN).len)
        vec_push(&inspector->inspection->notes,
                 format("%s packages that the lock lacks, perhaps from `run`: %s.", inventory.kind, some_of(others)));
    else if (others.len && !inventory.may_have_others)
        add_finding(inspector, NULL, SEEN("packages-added", "kind", inventory.kind, "packages", some_of(others)));
}

static Inventory python_inventory(const Environment *environment)
{
    const PinSet *sets = environment->lock->sets;
    const char *site = format("%s/lib/python%s/site-packages", environment->prefix, environment->lock->stack.python);
    bool is_adopted = tree_file(environment->tree, path_join(site, "adopted.pth"));
    Inventory inventory = {"Python", .may_have_others = !environment->is_image};
    Pins pins = pins_overlay(sets[PYTHON_INSTALLER].pins, environment_pins(environment->lock));
    pins = pins_overlay(pins, sets[PYTHON_LOCAL].pins);
    vec_each (pin, pins)
        if (!is_adopted || !comes_with_torch(pin->name))
            vec_push(&inventory.locked, *pin);
    Installeds found = python_packages_in(environment->tree, site);
    vec_each (package, found) {
        /* pip comes with Python. DeepSpeed's version may end in the commit that it was built from. */
        if (same(package->name, "deepspeed"))
            package->version = before(package->version, "+");
        if (!same(package->name, "pip") || pins_find(pins, "pip"))
            vec_push(&inventory.installed, *package);
    }
    return inventory;
}

static Installeds debs_in(const char *status)
{
    Installeds debs = {0};
    Installed deb = {0};
    Strings lines = split(status, "\n");
    vec_each (line, lines) {
        if (starts_with(*line, "Package: "))
            deb.name = strchr(*line, ' ') + 1;
        if (starts_with(*line, "Status: ") && !ends_with(*line, " installed"))
            deb.name = NULL;
        if (starts_with(*line, "Version: ") && deb.name) {
            deb.version = strchr(*line, ' ') + 1;
            vec_push(&debs, deb);
        }
    }
    return debs;
}

static Inventory debian_inventory(const Environment *environment, bool is_devel)
{
    const PinSet *sets = environment->lock->sets;
    bool bootstrapped = is_bootstrapped(&environment->lock->stack);
    Pins pins = {0};
    /* An official base keeps its own versions unless a step installs something. */
    if (bootstrapped || sets[SYSTEM_RUNTIME].requested.len || sets[SYSTEM_EXTRA].requested.len)
        pins = pins_overlay(sets[SYSTEM_BASE].pins, sets[SYSTEM_RUNTIME].pins);
    if (is_devel)
        pins = pins_overlay(pins, sets[SYSTEM_COMPILER].pins);
    return (Inventory){"Distro", pins_overlay(pins, sets[SYSTEM_EXTRA].pins),
                       debs_in(tree_text(environment->tree, "/var/lib/dpkg/status") ?: ""), !bootstrapped};
}

/* A record is called NAME-VERSION-BUILD.json. */
static Inventory conda_inventory(const Environment *environment, const char *folder, Pins locked)
{
    Inventory inventory = {"conda", locked, .may_have_others = true};
    Strings records =
        tree_names(environment->tree, format("%s/%s/conda-meta", path_folder(environment->prefix), folder));
    vec_each (record, records) {
        Strings parts = split(*record, "-");
        if (parts.len < 3)
            continue;
        const char *version = format("%s-%s", parts.at[parts.len - 2], replaced(parts.at[parts.len - 1], ".json", ""));
        parts.len -= 2;
        vec_push(&inventory.installed, (Installed){join(parts, "-"), .version = version});
    }
    return inventory;
}

void inspect_packages(const Inspector *inspector)
{
    const Environment *environment = inspector->environment;
    const LockedStack *stack = &environment->lock->stack;
    const PinSet *sets = environment->lock->sets;
    bool is_devel = stack->flavor == FLAVOR_DEVEL;
    compare(inspector, python_inventory(environment));
    compare(inspector, conda_inventory(environment, "conda-packages", sets[CONDA_PACKAGES].pins));
    /* A live host's own packages are not ours to judge. */
    if (!environment->is_image)
        return;
    Pins toolkit = is_devel ? sets[CONDA_TOOLKIT].pins : (Pins){0};
    compare(inspector, conda_inventory(environment, "conda", pins_overlay(sets[CONDA_RUNTIME].pins, toolkit)));
    if (stack->packager == PACKAGER_APT)
        compare(inspector, debian_inventory(environment, is_devel));
    else
        vec_push(&inspector->inspection->notes, "RPM packages are not held against the lock.");
}
