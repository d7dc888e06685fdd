#include "catalog/drift.h"

#include "base/http.h"
#include "base/path.h"
#include "base/url.h"
#include "pyspec/names.h"

/* A Linux CUDA wheel. */
typedef struct {
    Version version;
    const char *build, *arch, *python_tag;
} Wheel;
typedef VEC(Wheel) Wheels;

/* .../cu130/torch-2.13.0%2Bcu130-cp312-cp312-manylinux_2_28_x86_64.whl#sha256=...
 * Early Arm wheels lack the +cu130, and only their folder tells the build. */
static bool read_link(const Catalog *catalog, const char *link, Wheel *wheel)
{
    const char *path = before(link, "\"'#?");
    Strings parts = split(url_file_name(path), "-");
    if (parts.len < 5 || !same(parts.at[0], "torch") || !strstr(parts.at[parts.len - 1], "linux"))
        return false;
    const char *local = strchr(parts.at[1], '+');
    *wheel = (Wheel){.build = local ? local + 1 : path_name(path_folder(path)), .python_tag = parts.at[parts.len - 3]};
    vec_each (arch, catalog->arches)
        if (ends_with(path, format("_%s.whl", arch->fact.id)))
            wheel->arch = arch->fact.id;
    return wheel->arch && build_name_parse(wheel->build, &(Version){0}) &&
           version_parse(before(parts.at[1], "+"), &wheel->version);
}

static Wheels read_page(const Catalog *catalog, const char *page)
{
    static const char attribute[] = "href=";
    Wheels wheels = {0};
    for (const char *link = page; (link = strstr(link, attribute));) {
        link += strlen(attribute);
        link += strspn(link, "\"'");
        Wheel wheel;
        if (read_link(catalog, link, &wheel))
            vec_push(&wheels, wheel);
    }
    return wheels;
}

static const char *build_label(Version version, const char *build, const char *arch)
{
    return format("torch %s+%s for %s", version.text, build, arch);
}

static void compare_build(const Catalog *catalog, const Torch *torch, const TorchBuild *build, Wheels wheels,
                          Strings *drift)
{
    Strings tags = {0};
    vec_each (wheel, wheels)
        if (version_equal(wheel->version, torch->version) && same(wheel->build, build->name) &&
            same(wheel->arch, build->arch))
            vec_push(&tags, wheel->python_tag);
    const char *label = build_label(torch->version, build->name, build->arch);
    if (!tags.len) {
        vec_push(drift, format("%s is in the catalog, and not on the index", label));
        return;
    }
    vec_each (python, catalog->defaults.conda_python)
        if (range_admits(torch->python, *python) &&
            !strings_have(tags, format("cp%s", replaced(python->text, ".", ""))))
            vec_push(drift, format("%s has no wheel for Python %s on the index", label, python->text));
}

bool catalog_drift(const Catalog *catalog, Strings *drift, Error *err)
{
    const char *url = path_join(repository_url(catalog_repository(catalog, "pytorch"), NULL), "torch/"),
               *page = http_get(url, NULL, err);
    if (!page)
        return false;
    Wheels wheels = read_page(catalog, page);
    if (!wheels.len)
        return fail(err, "%s lists no CUDA build of torch; is it PyTorch's index?", without_credentials(url));

    Strings known = {0}, lines = {0};
    vec_each (torch, catalog->torches) {
        vec_each (build, torch->builds) {
            vec_push(&known, build_label(torch->version, build->name, build->arch));
            compare_build(catalog, torch, build, wheels, &lines);
        }
    }
    Version oldest = catalog->torches.at[catalog->torches.len - 1].version;
    vec_each (wheel, wheels) {
        const char *label = build_label(wheel->version, wheel->build, wheel->arch);
        if (!version_less(wheel->version, oldest) && !strings_have(known, label))
            vec_push(&lines, format("%s is on the index, and not in the catalog", label));
    }
    *drift = strings_as_set(lines);
    return true;
}
