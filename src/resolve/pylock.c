/* Reading uv's answer, a pylock.toml (PEP 751). */
#include "base/sha256.h"
#include "base/toml.h"
#include "resolve/uv.h"

static const char *text_at(const Node *map, const char *key)
{
    const Node *value = node_get(map, key);
    return value ? value->text : NULL;
}

static bool add_file(Pin *pin, const Node *file, Error *err)
{
    const char *place = text_at(file, "url") ? text_at(file, "url") : text_at(file, "path");
    const char *sha256 = text_at(node_get(file, "hashes"), "sha256");
    if (!place || !sha256 || !is_sha256(sha256))
        return fail(err, "the index gives no SHA-256 for %s %s, so it can't be locked", pin->name, pin->version);
    const char *name = text_at(file, "name") ? text_at(file, "name") : url_file_name(place);
    vec_push(&pin->files, (Artifact){replaced(name, "%2B", "+"), sha256, place});
    return true;
}

static int by_file_name(const void *a, const void *b)
{
    return strcmp(((const Artifact *)a)->name, ((const Artifact *)b)->name);
}

static bool read_package(const Node *package, Pin *pin, Error *err)
{
    *pin = (Pin){.name = text_at(package, "name"), .version = text_at(package, "version")};
    const Node *wheels = node_get(package, "wheels"), *sdist = node_get(package, "sdist");
    const Node *git = node_get(package, "vcs"), *direct = git ?: node_get(package, "archive");
    pin->url = text_at(direct, "url");
    pin->commit = text_at(git, "commit-id");
    if (!pin->name || !pin->version || (direct ? !pin->url : !wheels && !sdist) || (git && !pin->commit))
        return fail(err, "%s comes from neither an index nor an address, so it can't be locked",
                    pin->name ?: "a package");
    if (direct) {
        pin->url = before(pin->url, "#");
        pin->subdirectory = text_at(direct, "subdirectory");
        pin->ref = text_at(git, "requested-revision");
        return git || add_file(pin, direct, err);
    }
    if (!wheels || !wheels->entries.len)
        return add_file(pin, sdist, err);
    vec_each (wheel, wheels->entries)
        if (!add_file(pin, wheel->value, err))
            return false;
    vec_sort(&pin->files, by_file_name);
    return true;
}

bool pylock_parse(const char *text, Pins *pins, Error *err)
{
    const Node *root = toml_parse(text, "uv's pylock.toml", err), *packages = node_get(root, "packages");
    *pins = (Pins){0};
    if (packages) {
        vec_each (package, packages->entries) {
            Pin pin;
            if (!read_package(package->value, &pin, err))
                return false;
            vec_push(pins, pin);
        }
    }
    return root;
}
