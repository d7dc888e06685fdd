#include "lock/uv.h"

#include <unistd.h>

#include "base/client.h"
#include "base/file.h"
#include "lock/python_index.h"

enum { UV_SECONDS = 1800, NEWEST_MANYLINUX_IN_UV = 40 };

bool uv_open(Uv *uv, const char *folder, Error *err)
{
    *uv = (Uv){.program = client_require("uv", err), .folder = folder};
    if (!uv->program)
        return false;
    PythonIndex index = python_index_find(uv->program, folder);
    if (index.is_uvs_own) /* repeating them would part a named index from its credentials */
        index.url = NULL, index.extra_urls = (Strings){0};
    uv->environment = python_index_for_uv(&index);
    if (index.certificates)
        vec_push(&uv->environment, format("SSL_CERT_FILE=%s", path_absolute(index.certificates)));
    strings_add(&uv->environment, "UV_SYSTEM_CERTS=1", "NO_COLOR=1");
    /* Nothing of the host may steer the result. uv runs DeepSpeed's setup.py, which reads DS_*. */
    strings_add(&uv->environment, "UV_TORCH_BACKEND", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_PYTHON", "VIRTUAL_ENV");
    for (char **variable = environ; *variable; variable++)
        if (starts_with(*variable, "DS_"))
            vec_push(&uv->environment, before(*variable, "="));
    return true;
}

static const char *platform_of(const Candidate *target)
{
    if (target->recipe->distro->desktop)
        return target->recipe->distro->desktop->platform;
    int glibc_minor = oldest_glibc(target).part[1];
    return format("%s-manylinux_2_%d", target->recipe->arch->fact.id,
                  glibc_minor < NEWEST_MANYLINUX_IN_UV ? glibc_minor : NEWEST_MANYLINUX_IN_UV);
}

/* uv takes the versions in an existing output file as its preferences. */
static const char *as_pylock(Pins pins)
{
    Buffer text = {0};
    buffer_add(&text, "lock-version = \"1.0\"\ncreated-by = \"dsrecipe\"\n");
    vec_each (pin, pins)
        buffer_printf(&text, "[[packages]]\nname = \"%s\"\nversion = \"%s\"\n", pin->name, pin->version);
    buffer_add(&text, pins.len ? "" : "packages = []\n");
    return buffer_text(&text);
}

static bool takes_pytorch_index(const Candidate *target, Resolution resolution)
{
    return !target->build->on_pypi && !resolution.pypi_only;
}

const char *own_triton(const Candidate *target)
{
    return accelerator_triton(accelerator_of(target->recipe), target->torch->version);
}

static Strings tied_to_pytorch(const Candidate *target)
{
    Strings names = {0};
    const char *triton = own_triton(target);
    strings_extend(&names, target->recipe->catalog->defaults.torch_packages);
    if (triton)
        vec_push(&names, triton);
    return names;
}

/* Only in a project can an index be tied to some packages. PyTorch's has stale copies of many others. */
static const char *as_project(const Candidate *target, Resolution resolution)
{
    Buffer text = {0};
    buffer_printf(&text, "[project]\nname = \"dsrecipe-lock\"\nversion = \"0\"\ndependencies = %s\n",
                  json_dumps(json_strings(resolution.requirements), 0));
    if (!takes_pytorch_index(target, resolution))
        return buffer_text(&text);
    const Catalog *catalog = target->recipe->catalog;
    const char *url = path_join(repository_url(catalog_repository(catalog, "pytorch"), NULL), target->build->name);
    buffer_printf(&text,
                  "[[tool.uv.index]]\nname = \"pytorch\"\nurl = %s\nexplicit = true\nignore-error-codes = [403]\n",
                  json_dumps(json_string(url), JSON_ENCODE_ANY));
    buffer_add(&text, "[tool.uv.sources]\n");
    Strings tied = tied_to_pytorch(target);
    vec_each (name, tied)
        buffer_printf(&text, "%s = {index = \"pytorch\"}\n", *name);
    return buffer_text(&text);
}

static bool compile(const Uv *uv, const Candidate *target, Resolution resolution, Pins *pins, Error *err)
{
    const char *output = path_join(uv->folder, "pylock.toml");
    if (!file_write(path_join(uv->folder, "pyproject.toml"), as_project(target, resolution), 0600, err) ||
        !file_write(path_join(uv->folder, "constraints.txt"), join(resolution.constraints, "\n"), 0600, err) ||
        !file_write(output, as_pylock(resolution.preferred), 0600, err))
        return false;
    Process compile = {
        .argv = STRINGS(uv->program, "pip", "compile", "pyproject.toml", "--constraints", "constraints.txt",
                        "--output-file", "pylock.toml", "--python-version", target->python.version.text,
                        "--python-platform", platform_of(target), "--no-python-downloads", "--quiet"),
        .folder = uv->folder,
        .time_limit = UV_SECONDS,
    };
    const Distro *distro = target->recipe->distro;
    strings_extend(&compile.environment, uv->environment);
    if (distro->desktop) /* uv reads it for macOS alone */
        vec_push(&compile.environment, format("MACOSX_DEPLOYMENT_TARGET=%s", distro->release));
    if (!resolution.allows_sdists)
        strings_add(&compile.argv, "--only-binary", ":all:", "--no-binary", "deepspeed");
    if (resolution.alone)
        vec_push(&compile.argv, "--no-deps");
    if (!process_succeed(&compile, err)) {
        /* An index that wants a password looks empty to uv, which says so only in a hint. */
        if (compile.status == 1 && strstr(compile.errors, "No solution found") &&
            !strstr(compile.errors, "401 Unauthorized"))
            return refuse(err, "uv finds no versions that fit together:\n%s", process_complaint(&compile));
        return false;
    }
    const char *text = file_read(output, NULL, err);
    return text && pylock_parse(text, pins, err) &&
           (pins->len || fail(err, "uv listed no packages for %s", join(resolution.requirements, ", ")));
}

static bool is_required(Strings requirements, const char *name)
{
    vec_each (requirement, requirements)
        if (same(package_name_normal(slice(*requirement, strspn(*requirement, ALNUM "._-"))), name))
            return true;
    return false;
}

bool uv_resolve(const Uv *uv, const Candidate *target, Resolution resolution, Pins *pins, Error *err)
{
    if (!compile(uv, target, resolution, pins, err))
        return false;
    if (!takes_pytorch_index(target, resolution))
        return true;
    /* The tie holds only for what is asked for by name, so a torchvision that came along is asked for too. */
    Strings required = {0};
    strings_extend(&required, resolution.requirements);
    vec_each (pin, *pins) {
        if (!strings_have(tied_to_pytorch(target), pin->name))
            continue;
        pin->from = target->build->name;
        if (!is_required(required, pin->name))
            vec_push(&required, pin->name);
    }
    bool is_settled = required.len == resolution.requirements.len;
    resolution.requirements = required;
    return is_settled || uv_resolve(uv, target, resolution, pins, err);
}
