/* RPM closures, through dnf with a configuration of its own and an empty root. */
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/sha256.h"
#include "base/write.h"
#include "lock/resolver.h"
#include "lock/signing_keys.h"

#define NVIDIA_REPO "nvidia"

static Process install_command(const Resolver *dnf, Query query, const char *mode)
{
    Process install = resolver_command(dnf, STRINGS("install", mode));
    if (query.with_nvidia)
        vec_push(&install.argv, "--enablerepo=" NVIDIA_REPO);
    strings_extend(&install.argv, query.wanted);
    vec_each (pin, query.exact)
        vec_push(&install.argv, format("%s-%s", pin->name, pin->version));
    return install;
}

/* A row is NAME ARCH [EPOCH:]VERSION REPOSITORY SIZE, and a long one is wrapped, so only the words count. */
static Pins read_table(const char *table, const Recipe *recipe)
{
    Pins pins = {0};
    Strings words = split(table, BLANKS);
    for (size_t i = 1; i + 2 < words.len; i++) {
        const char *name = words.at[i - 1], *arch = words.at[i], *epoch = strchr(words.at[i + 1], ':');
        if (!same(arch, "noarch") && !same(arch, recipe->arch->fact.id))
            continue;
        Pin pin = {.name = name, .version = epoch ? epoch + 1 : words.at[i + 1]};
        if (same(words.at[i + 2], NVIDIA_REPO))
            pin.from = nvidia_folder(recipe->distro, recipe->arch);
        vec_push(&pin.files, (Artifact){.name = format("%s-%s.%s.rpm", name, pin.version, arch)});
        vec_push(&pins, pin);
    }
    return pins;
}

static bool dnf_closure(Resolver *dnf, Query query, Pins *pins, Error *err)
{
    Process install = install_command(dnf, query, "--assumeno");
    if (!process_run(&install, err))
        return false;
    /* It ends with status 1 even when all is well, having been told no. */
    const char *table = strstr(install.output, "\nInstalling:"),
               *end = table ? strstr(table, "Transaction Summary") : NULL;
    if (!end)
        return resolver_refuse(dnf, query, format("%s%s", install.output, install.errors), err);
    /* Newer versions that it had to pass over are listed last. */
    end = strstr(table, "\nSkipping ") ? strstr(table, "\nSkipping ") : end;
    *pins = read_table(slice(table, (size_t)(end - table)), dnf->recipe);
    return pins->len || fail(err, "dnf listed no packages for %s", join_words(query.wanted, "and"));
}

/* dnf prints no hashes, and the signatures are in the packages. So they are downloaded, which checks both. */
static bool dnf_add_hashes(Resolver *dnf, Query query, Pins pins, Error *err)
{
    Process download = install_command(dnf, query, "--downloadonly");
    vec_push(&download.argv, "--assumeyes");
    if (!process_succeed(&download, err))
        return fail_within(err, "can't download and verify the packages");
    vec_each (pin, pins) {
        Artifact *file = pin->files.at;
        const char *path = resolver_file(dnf, file->name);
        if (!path)
            return fail(err, "dnf did not download %s", file->name);
        file->sha256 = sha256_of_file(path, err);
        if (!file->sha256)
            return false;
    }
    return true;
}

static bool dnf_download(Resolver *dnf, Pins pins, const char *into, Error *err)
{
    Process download = install_command(dnf, (Query){.exact = pins}, "--downloadonly");
    vec_push(&download.argv, "--assumeyes");
    bool got_all = process_succeed(&download, err);
    return resolver_hand_over(dnf, pins, into, err) && got_all;
}

static const char *main_section(const Resolver *dnf)
{
    Buffer text = {0};
    buffer_printf(&text,
                  "[main]\nreposdir=%s/none\ncachedir=%s/state/cache\nkeepcache=1\nplugins=0\nbest=0\n"
                  "install_weak_deps=0\nskip_if_unavailable=0\nmetadata_expire=never\nmax_parallel_downloads=8\n"
                  "excludepkgs=*.i686\nmodule_platform_id=platform:el%s\n",
                  dnf->folder, dnf->folder, dnf->recipe->distro->release);
    if (file_exists(path_join(dnf->folder, CERTIFICATES_FILE)))
        buffer_printf(&text, "sslcacert=%s/" CERTIFICATES_FILE "\n", dnf->folder);
    return buffer_text(&text);
}

bool dnf_open(Resolver *dnf, bool with_nvidia, Error *err)
{
    const Recipe *recipe = dnf->recipe;
    const Distro *distro = recipe->distro;
    const char *conf = path_join(dnf->folder, "dnf.conf"), *keys = path_join(dnf->folder, "distro.asc"),
               *nvidias = path_join(dnf->folder, "nvidia.asc");
    Buffer text = {0};
    buffer_add(&text, main_section(dnf));
    buffer_add(&text,
               dnf_repositories(recipe->catalog, distro, recipe->arch, format("gpgcheck=1\ngpgkey=file://%s", keys)));
    if (with_nvidia)
        buffer_printf(&text, "[" NVIDIA_REPO "]\nname=NVIDIA\nenabled=0\nbaseurl=%s\ngpgcheck=1\ngpgkey=file://%s\n",
                      nvidia_url(recipe->catalog, distro, recipe->arch), nvidias);

    /* It wants to be root, even to download into a folder of ours. */
    if (!dnf->launcher.len && geteuid() != 0)
        dnf->launcher = STRINGS("unshare", "--map-root-user");
    strings_add(&dnf->command, "--config", conf, "--installroot", path_join(dnf->folder, "state/root"), "--releasever",
                distro->release, "--forcearch", recipe->arch->fact.id);
    /* Whatever it and its gpg leave behind then goes with the folder. */
    dnf->environment = STRINGS("LC_ALL=C.UTF-8");
    dnf->closure = dnf_closure;
    dnf->download = dnf_download;
    dnf->add_hashes = dnf_add_hashes;
    Process update =
        resolver_command(dnf, with_nvidia ? STRINGS("makecache", "--enablerepo=" NVIDIA_REPO) : STRINGS("makecache"));
    return signing_keys_write(distro_keys(recipe->catalog, distro, recipe->arch), keys, err) &&
           (!with_nvidia || signing_keys_write(nvidia_keys(recipe->catalog, distro, recipe->arch), nvidias, err)) &&
           file_write(conf, buffer_text(&text), 0600, err) &&
           (process_succeed(&update, err) || fail_within(err, "can't read the repositories of %s", distro->fact.id));
}
