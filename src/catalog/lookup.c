/* Finding entries by the names that people and tools use. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/arena.h"
#include "catalog/catalog.h"

static const char *skip_punctuation(const char *text)
{
    while (*text && strchr(" -_./", *text))
        text++;
    return text;
}

/* "Ubuntu 22.04" and "ubuntu2204" are one name. */
static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

static bool answers_to(const char *id, Strings aliases, const char *name)
{
    vec_each (alias, aliases)
        if (same_name(*alias, name))
            return true;
    return same_name(id, name);
}

const Arch *catalog_arch(const Catalog *catalog, const char *name)
{
    vec_each (arch, catalog->arches)
        if (answers_to(arch->fact.id, arch->aliases, name))
            return arch;
    return NULL;
}

const Cpu *catalog_cpu(const Arch *arch, const char *name)
{
    vec_each (cpu, arch->cpus)
        if (same_name(cpu->fact.id, name))
            return cpu;
    return NULL;
}

const Distro *catalog_distro(const Catalog *catalog, const char *name)
{
    vec_each (distro, catalog->distros)
        if (answers_to(distro->fact.id, distro->aliases, name) ||
            (same(distro->packager, "apt") && same(distro->release, name)))
            return distro;
    vec_each (system, catalog->desktops)
        if (answers_to(system->fact.id, system->aliases, name))
            return system;
    return NULL;
}

const Op *catalog_op(const Catalog *catalog, const char *name)
{
    vec_each (op, catalog->ops)
        if (same_name(op->fact.id, name))
            return op;
    return NULL;
}

const ExtensionFacts *catalog_extension(const Catalog *catalog, const char *name)
{
    vec_each (extension, catalog->extensions)
        if (same(extension->fact.id, name))
            return extension;
    return NULL;
}

Version extension_target(const ExtensionFacts *facts, Version capability)
{
    if (!facts || !facts->gpus.len)
        return capability;
    Version nearest = {0};
    vec_each (known, facts->gpus)
        if (known->part[0] == capability.part[0] && !version_less(capability, *known))
            nearest = *known;
    return nearest;
}

const Companion *catalog_companion(const Catalog *catalog, const char *name)
{
    vec_each (companion, catalog->companions)
        if (same(companion->fact.id, name))
            return companion;
    return NULL;
}

const Toolkit *catalog_toolkit(const Catalog *catalog, Version version)
{
    vec_each (toolkit, catalog->toolkits)
        if (version_equal(toolkit->version, version))
            return toolkit;
    return NULL;
}

const ForArch *for_arch(ByArch values, const Arch *arch)
{
    vec_each (value, values)
        if (same(value->arch, arch->fact.id))
            return value;
    return NULL;
}

static const char *without_brands(const char *name)
{
    static const char *const brands[] = {"nvidia", "geforce", "tesla", "amd", "instinct", "radeon", "intel", "apple"};
    for (size_t i = 0; i < COUNT(brands); i++)
        if (strncasecmp(name, brands[i], strlen(brands[i])) == 0)
            name = skip_punctuation(name + strlen(brands[i]));
    return name;
}

/* 128 is 12.8. */
static bool parse_dotless(const char *digits, Version *version)
{
    int major = (int)strlen(digits) - 1;
    return major > 0 && made_of(digits, DIGITS) &&
           version_parse(format("%.*s.%s", major, digits, digits + major), version);
}

bool build_name_parse(const char *name, Version *cuda)
{
    return starts_with(name, "cu") && parse_dotless(name + 2, cuda);
}

/* 8.6, sm_86 or sm86. */
static bool parse_capability(const char *name, Version *capability)
{
    if (strncasecmp(name, "sm", 2) == 0)
        return parse_dotless(skip_punctuation(name + 2), capability);
    return version_parse(name, capability) && capability->length == 2;
}

/* Stands for every card of one capability, so it runs on any driver that one of them runs on. */
static const Gpu *any_gpu_of(const Catalog *catalog, Version capability)
{
    Gpu *any = NULL;
    vec_each (gpu, catalog->gpus) {
        if (!version_equal(gpu->capability, capability))
            continue;
        if (!any) {
            any = arena_new(Gpu);
            *any = (Gpu){.fact.id = gpu->capability.text,
                         .capability = gpu->capability,
                         .min_driver = gpu->min_driver,
                         .max_driver = gpu->max_driver};
        }
        if (version_less(gpu->min_driver, any->min_driver))
            any->min_driver = gpu->min_driver;
        any->fabric = any->fabric ?: gpu->fabric;
    }
    return any;
}

static const Gpu *gpu_named(Gpus gpus, const char *name)
{
    vec_each (gpu, gpus)
        if (answers_to(without_brands(gpu->fact.id), gpu->aliases, without_brands(name)))
            return gpu;
    vec_each (gpu, gpus)
        vec_each (pattern, gpu->instances)
            if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
                return gpu;
    return NULL;
}

const Gpu *catalog_gpu(const Catalog *catalog, const char *name)
{
    Version capability;
    return parse_capability(name, &capability) ? any_gpu_of(catalog, capability) : gpu_named(catalog->gpus, name);
}

const Gpu *catalog_other_gpu(const Catalog *catalog, const char *name)
{
    vec_each (gpu, catalog->other_gpus) {
        Gpu any = {.fact.id = gpu->gfx, .accelerator = gpu->accelerator, .gfx = gpu->gfx};
        if (gpu->gfx && same_name(gpu->gfx, name))
            return arena_copy(&any, sizeof any);
    }
    return gpu_named(catalog->other_gpus, name);
}

const DriverInstaller *catalog_installer(const Catalog *catalog, const Distro *distro, Versions *branches)
{
    /* An overlay's come last, and count first. */
    for (size_t i = catalog->installers.len; i-- > 0;) {
        const Node *listed = node_get(catalog->installers.at[i].branches, distro->fact.id);
        Versions versions = {0};
        if (listed && read_versions(listed, &versions, &(Error){0})) {
            *branches = versions_as_set(versions);
            return &catalog->installers.at[i];
        }
    }
    return NULL;
}

const char *accelerator_triton(const AcceleratorFacts *facts, Version torch)
{
    for (size_t i = 0; facts->triton && i < facts->triton->entries.len; i++) {
        const Entry *entry = &facts->triton->entries.at[i];
        Range releases;
        if (range_parse(entry->key->text, &releases) && range_admits(releases, torch))
            return entry->value->text;
    }
    return NULL;
}

const char *framework_title(const Torch *release)
{
    return release->tensorflow ? "TensorFlow" : "torch";
}

const char *published_version(const Torch *release)
{
    const char *other = release->tensorflow && !release->assumed_like ? release->tensorflow->published_as : NULL;
    return other ?: release->version.text;
}

const char *framework_package(const Torch *release)
{
    return release->tensorflow ? "tensorflow" : "torch";
}

static const char *bare_name(const char *name)
{
    return lowercase(join(split(without_brands(name), " -_./"), ""));
}

static const Gpu *gpu_cut_short(const Catalog *catalog, const char *start)
{
    const Gpu *first = NULL;
    size_t count = 0;
    vec_each (gpu, catalog->gpus) {
        if (!starts_with(bare_name(gpu->fact.id), bare_name(start)))
            continue;
        first = first ?: gpu;
        if (!version_equal(gpu->capability, first->capability))
            return NULL;
        count++;
    }
    return count > 1 ? any_gpu_of(catalog, first->capability) : first;
}

const Gpu *catalog_gpu_described(const Catalog *catalog, const char *text)
{
    const char *cut = strstr(text, "...");
    if (cut)
        return gpu_cut_short(catalog, slice(text, (size_t)(cut - text)));
    for (size_t length = strlen(text); length; length--) {
        const char *name = slice(text, length);
        const Gpu *gpu = strchr(" -", text[length]) && strpbrk(name, UPPER) ? catalog_gpu(catalog, name) : NULL;
        if (gpu)
            return gpu;
    }
    return NULL;
}

static Strings short_names(Gpus gpus)
{
    Strings names = {0};
    vec_each (gpu, gpus) {
        vec_push(&names, replaced(lowercase(without_brands(gpu->fact.id)), " ", "-"));
        strings_extend(&names, gpu->aliases);
    }
    return names;
}

const char *unknown_gpu_advice(const Catalog *catalog, const char *name)
{
    if (strchr(name, ','))
        return format("'%.200s' is more than one GPU; write a list, as in [a100, h100]", name);
    if (parse_capability(name, &(Version){0})) {
        Versions known = {0};
        vec_each (gpu, catalog->gpus)
            vec_push(&known, gpu->capability);
        return unknown_word("compute capability", name, versions_text(versions_as_set(known)));
    }
    Strings names = short_names(catalog->gpus);
    strings_extend(&names, short_names(catalog->other_gpus));
    return format("%s\nGive its compute capability instead, such as 8.9, or put this line in DIR/gpus.yaml and pass "
                  "--catalog DIR:\n    \"%.80s\": {capability: X.Y, source: nvidia-smi}",
                  unknown_word("GPU", name, names), name);
}
