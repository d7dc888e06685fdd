#include "lock/apt.h"

#include "base/client.h"
#include "base/file.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "lock/debian_archive.h"

enum { APT_SECONDS = 900 };

typedef struct {
    const char *program, *folder;
    const char *complaint; /* all that it said when it last refused */
} Apt;

static Process apt_command(const Apt *apt, Strings arguments)
{
    Process process = {
        .argv = STRINGS(apt->program, "--config-file", path_join(apt->folder, "apt.conf"), "--quiet"),
        .environment = STRINGS("LC_ALL=C"),
        .time_limit = APT_SECONDS,
    };
    strings_extend(&process.argv, arguments);
    return process;
}

/* Read after the host's configuration, whose proxies and credentials stay in force. */
static const char *private_configuration(const char *folder, const char *arch)
{
    static const char pattern[] = "#clear APT::Update;\n"
                                  "#clear APT::Architectures;\n"
                                  "#clear APT::Default-Release;\n"
                                  "#clear APT::Solver;\n"
                                  "#clear AptCli::Hooks;\n"
                                  "#clear DPkg;\n"
                                  "Dir::State \"@\";\n"
                                  "Dir::State::Lists \"@/lists\";\n"
                                  "Dir::State::status \"@/status\";\n"
                                  "Dir::Cache \"@\";\n"
                                  "Dir::Cache::Archives \"@/archives\";\n"
                                  "Dir::Cache::pkgcache \"pkgcache.bin\";\n"
                                  "Dir::Cache::srcpkgcache \"\";\n"
                                  "Dir::Log \"@\";\n"
                                  "Dir::Etc::SourceList \"@/sources.list\";\n"
                                  "Dir::Etc::SourceParts \"@/none\";\n"
                                  "Dir::Etc::Preferences \"@/preferences\";\n"
                                  "Dir::Etc::PreferencesParts \"@/none\";\n"
                                  "APT::Install-Recommends \"false\";\n"
                                  "APT::Install-Suggests \"false\";\n"
                                  "APT::Get::AllowUnauthenticated \"false\";\n"
                                  "APT::Sandbox::User \"root\";\n"
                                  "APT::Update::Error-Mode \"any\";\n"
                                  "Acquire::AllowInsecureRepositories \"false\";\n"
                                  "Acquire::ForceHash \"SHA256\";\n"
                                  "Acquire::Languages \"none\";\n"
                                  "Debug::NoLocking \"true\";\n";
    Buffer text = {0};
    buffer_add(&text, replaced(pattern, "@", folder));
    buffer_printf(&text, "APT::Architecture \"%s\";\nAPT::Architectures { \"%s\"; };\n", arch, arch);
    if (setting("SSL_CERT_FILE"))
        buffer_printf(&text, "Acquire::https::CaInfo \"%s\";\n", setting("SSL_CERT_FILE"));
    return buffer_text(&text);
}

static bool write_sources(const Apt *apt, const char *codename, Error *err)
{
    const char *keyring = setting("DSRECIPE_DEBIAN_KEYRING");
    keyring = keyring ? path_absolute(keyring) : DEBIAN_KEYRING;
    if (!file_exists(keyring))
        return fail(err, "Debian's keys are not at %s; install them with: sudo apt-get install debian-archive-keyring",
                    keyring);
    DebianArchive archive;
    if (!debian_archive_find(codename, &archive, err))
        return false;
    Buffer sources = {0};
    Strings suites = debian_archive_suites(&archive, codename);
    vec_each (suite, suites)
        buffer_printf(&sources, "deb [signed-by=%s target=Packages] %s\n", keyring, *suite);
    return file_write(path_join(apt->folder, "sources.list"), buffer_text(&sources), 0600, err);
}

static bool apt_open(const Apt *apt, const LockedStack *stack, Error *err)
{
    const char *folder = apt->folder;
    Process update = apt_command(apt, STRINGS("update"));
    return folder_make(path_join(folder, "lists/partial"), err) &&
           folder_make(path_join(folder, "archives/partial"), err) && folder_make(path_join(folder, "none"), err) &&
           file_write(path_join(folder, "status"), "", 0600, err) &&
           file_write(path_join(folder, "apt.conf"), private_configuration(folder, stack->deb_arch), 0600, err) &&
           write_sources(apt, stack->codename, err) &&
           (process_succeed(&update, err) || fail_within(err, "can't read Debian's archive"));
}

/* A preference for a version that the archive has dropped matches nothing, and does no harm. */
static bool apt_prefer(const Apt *apt, Pins pins, Error *err)
{
    Buffer stanzas = {0};
    vec_each (pin, pins)
        buffer_printf(&stanzas, "Package: %s\nPin: version %s\nPin-Priority: 1001\n\n", pin->name, pin->version);
    return file_write(path_join(apt->folder, "preferences"), buffer_text(&stanzas), 0600, err);
}

/* 'URI' NAME_VERSION_ARCH.deb SIZE SHA256:HEX */
static bool read_uri_line(const char *line, Pins *pins, Error *err)
{
    Strings words = split(strrchr(line, '\'') + 1, " "), parts = split(words.len ? words.at[0] : "", "_");
    if (words.len != 3 || parts.len != 3 || !starts_with(words.at[2], "SHA256:") ||
        !is_sha256(words.at[2] + strlen("SHA256:")))
        return fail(err, "apt-get gave no SHA-256 in this line: %s", without_credentials(line));
    Pin pin = {.name = parts.at[0], .version = replaced(parts.at[1], "%3a", ":")};
    vec_push(&pin.files, (Artifact){words.at[0], words.at[2] + strlen("SHA256:")});
    vec_push(pins, pin);
    return true;
}

/* What must be added to `lower` to install the wanted packages. */
static bool apt_closure(Apt *apt, Strings wanted, Pins lower, Pins *added, Error *err)
{
    Process install =
        apt_command(apt, STRINGS("--print-uris", "--yes", "-o", "APT::Cmd::Pattern-Only=true", "install"));
    strings_extend(&install.argv, wanted);
    vec_each (pin, lower)
        vec_push(&install.argv, format("%s=%s", pin->name, pin->version));
    if (!process_run(&install, err))
        return false;
    if (install.status != 0) {
        const char *unmet = strstr(install.output, "The following packages have unmet");
        install.errors = apt->complaint = format("%s%s", unmet ? unmet : "", install.errors);
        return refuse(err, "apt can't install %s:\n%s", join_words(wanted, "and"), process_complaint(&install));
    }
    Pins all = {0};
    Strings lines = split(install.output, "\n");
    vec_each (line, lines)
        if (**line == '\'' && !read_uri_line(*line, &all, err))
            return false;
    *added = pins_beyond(all, lower);
    return all.len || fail(err, "apt-get listed no packages for %s", join_words(wanted, "and"));
}

static Strings with_versions(Strings names, const Stack *stack)
{
    Strings filled = {0};
    vec_each (name, names)
        vec_push(&filled, replaced(replaced(*name, "{python}", stack->pick.python.version.text), "{gcc}",
                                   stack->pick.gcc.version.text));
    return filled;
}

static void request_packages(PinSet *sets, const Stack *stack)
{
    const Recipe *recipe = stack->pick.recipe;
    const SystemPackages *names = &recipe->distro->packages;
    sets[DEBS_RUNTIME].requested = with_versions(names->runtime, stack);
    if (stack->needs_toolchain)
        sets[DEBS_COMPILER].requested = with_versions(names->compiler, stack);
    if (stack->needs_libaio) {
        strings_extend(&sets[DEBS_RUNTIME].requested, names->libaio);
        strings_extend(&sets[DEBS_COMPILER].requested, names->libaio_headers);
    }
    sets[DEBS_EXTRA].requested = strings_as_set(recipe->system_packages);
}

static bool resolve_sets(Apt *apt, PinSet *sets, const Stack *stack, Error *err)
{
    if (!apt_closure(apt, stack->pick.recipe->distro->packages.base, (Pins){0}, &sets[DEBS_BASE].pins, err))
        return false;
    Pins image = sets[DEBS_BASE].pins;
    for (SetId id = DEBS_RUNTIME; id <= DEBS_EXTRA; id++) {
        if (sets[id].requested.len && !apt_closure(apt, sets[id].requested, image, &sets[id].pins, err))
            return false;
        /* A runtime image leaves the compiler behind in the stage that builds the ops. */
        if (id != DEBS_COMPILER || stack->devel)
            image = pins_overlay(image, sets[id].pins);
    }
    return true;
}

bool lock_debs(Lock *lock, const Stack *stack, Pins kept, Error *err)
{
    progress("resolving %s's packages with apt", lock->stack.distro);
    SCRATCH folder = scratch_make(err);
    Apt apt = {.folder = folder, .program = folder ? client_require("apt-get", err) : NULL};
    if (!apt.program || !apt_open(&apt, &lock->stack, err))
        return false;
    request_packages(lock->sets, stack);
    /* A new package may need newer versions of old ones. Let go of those that apt names, and of no others. */
    while (apt_prefer(&apt, kept, err)) {
        if (resolve_sets(&apt, lock->sets, stack, err))
            return true;
        Pins fewer = err->is_refusal ? pins_except(kept, split(apt.complaint, BLANKS ":()")) : kept;
        if (fewer.len == kept.len)
            break;
        kept = fewer;
    }
    return false;
}
