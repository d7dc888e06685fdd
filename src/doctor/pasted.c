/* A host as someone else's output describes it. */
#include "base/caps.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/url.h"
#include "doctor/host.h"
#include "explain/log_text.h"
#include "pyspec/marker.h"
#include "pyspec/requirement.h"

/* Requirements */

static bool is_requirement(const char *line)
{
    const char *after_name = trimmed(line + strspn(line, ALNUM "._-"));
    if (*line == '-')
        return strpbrk(line, LOWER) && !starts_with(line, "---");
    return strchr(ALNUM ".", *line) &&
           (strchr("[<>!~;@/", *after_name) || starts_with(after_name, "==") || starts_with(after_name, "://") ||
            starts_with(line, "git+") || (*after_name == '(' && strchr("<>=!~", after_name[1])));
}

static bool are_requirements(const Node *lines)
{
    vec_each (line, lines->entries)
        if (!is_requirement(line->value->text))
            return false;
    return lines->entries.len;
}

/* As in +cu128 and in /whl/cu128. */
static void note_build(Host *host, const char *line, const char *start)
{
    const char *at = strstr(line, start);
    Version cuda;
    if (at && build_name_parse(format("cu%.*s", (int)strspn(at + strlen(start), DIGITS), at + strlen(start)), &cuda))
        host->cuda = cuda.text;
}

/* What follows the name and its extras, or NULL for any version. */
static const char *wanted_versions(const char *line)
{
    const char *rest = strchr(line, ']') ? strchr(line, ']') + 1 : line + strspn(line, ALNUM "._-");
    const char *versions = join(split(before(rest, "+;"), " ()"), "");
    return !*versions ? NULL : starts_with(versions, "==") && !strchr(versions, ',') ? versions + 2 : versions;
}

static void add_requirement(Host *host, const Lore *lore, const char *line)
{
    const char *name = requirement_parse(line).name;
    const Catalog *catalog = lore->catalog;
    MarkerTarget target = marker_target(catalog, host->distro ?: catalog_distro(catalog, catalog->defaults.distro),
                                        host->arch ?: catalog_arch(catalog, catalog->defaults.arch));
    if (requirement_applies(line, target) == NEVER)
        return;
    note_build(host, line, "+cu");
    if (strpbrk(line, "@/")) /* the recipe's own reader will judge it */
        vec_push(&host->packages, line);
    else if (same(name, "torch"))
        host->torch = wanted_versions(line) ?: host->torch;
    else if (same(name, "deepspeed"))
        host->deepspeed = wanted_versions(line) ?: host->deepspeed;
    else if (!comes_with_torch(name))
        vec_push(&host->packages, strstr(line, "+cu") ? before(line, "+") : line);
    else if (!host->cuda)
        host_add_versions(host, lore, scan_text(lore, line, strlen(line)).readings);
}

static bool add_requirements(Host *host, const Lore *lore, const Node *lines, Included *included, int depth, Error *err)
{
    if (!lines)
        return false;
    vec_each (line, lines->entries) {
        const char *text = line->value->text, *inner = option_value(text, "--requirement", "-r");
        if (inner && !add_requirements(host, lore, requirements_include(included, line->value, inner, depth, err),
                                       included, depth + 1, err))
            return false;
        if (*text != '-')
            add_requirement(host, lore, text);
        else if (strstr(text, "/whl/cu"))
            note_build(host, text, "/whl/cu");
        else if (!inner)
            progress("%s is left out; name the file under `requirements` to keep its options",
                     without_credentials(text));
    }
    return true;
}

/* Reports */

static const Distro *distro_in(const Catalog *catalog, Readings readings)
{
    vec_each (distro, catalog->distros) {
        Version stated = reading_version(readings, before(distro->fact.id, "-"));
        if (stated.length && version_in_series(stated, version_in(distro->fact.id)))
            return distro;
    }
    return NULL;
}

static bool add_report(Host *host, const Lore *lore, const char *text)
{
    Smi smi = smi_read(lore, text);
    Readings readings = scan_text(lore, text, strlen(text)).readings;
    host_add_gpus(host, &smi);
    host_add_versions(host, lore, readings);
    host->distro = distro_in(lore->catalog, readings) ?: host->distro;
    if (reading(readings, "on_arm"))
        host->arch = catalog_arch(lore->catalog, "aarch64");
    return smi.driver || smi.cards.len || reading(readings, "torch") || reading(readings, "deepspeed");
}

bool host_add_file(Host *host, const Lore *lore, const char *path, Error *err)
{
    size_t size;
    const char *bytes = file_read(same(path, "-") ? "/dev/stdin" : path, &size, err);
    if (!bytes)
        return false;
    Buffer decoded = text_decoded(bytes, size).text;
    const char *text = log_text_decoded(decoded.bytes, decoded.len);
    const Node *lines = requirement_lines(text, path);
    if (are_requirements(lines) && lines->entries.len > MAX_ITEMS)
        return fail(err, "%s has more requirements than the limit of %d", path, MAX_ITEMS);
    if (are_requirements(lines))
        return add_requirements(host, lore, lines, &(Included){0}, 0, err);
    return add_report(host, lore, text) ||
           fail(err,
                "%s names no GPU, driver, torch or DeepSpeed, and is not a requirements file; "
                "`dsrecipe explain` reads a failure's output",
                same(path, "-") ? "standard input" : path);
}
