#include "check/check.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "findings/runtime_words.h"
#include "image/apptainer.h"
#include "image/container.h"
#include "image/seccomp.h"

#define OPTEST "templates/runtime/optest"

/* The op test has shorter limits of its own, for each op. */
enum { ANSWER_SECONDS = 300, TEST_SECONDS = 3600 };

/* Where Python runs: in a container, under Apptainer, or with neither on this machine. */
typedef struct {
    const char *python;
    const Engine *engine;
    Container container;
    Strings apptainer;
} Venue;

/* An inspection goes without the GPUs, as they would bring the driver's libraries in with them. */
static bool run_at(const Venue *venue, bool with_gpus, Process *process, Error *err)
{
    if (venue->engine) {
        Container container = with_gpus ? venue->container : (Container){.image = venue->container.image};
        return container_run(venue->engine, &container, process, err);
    }
    Strings argv = {0};
    strings_extend(&argv, venue->apptainer);
    if (argv.len && with_gpus && machine_has_gpus())
        vec_push(&argv, "--nv");
    if (argv.len)
        vec_push(&argv, venue->container.image);
    strings_extend(&argv, process->argv);
    process->argv = argv;
    return process_run(process, err);
}

static const char *death_of(const Process *process)
{
    const char *how = process->status > 128 ? strsignal(process->status - 128) : format("status %d", process->status);
    return format("(%s):\n%s", how, process_complaint(process));
}

typedef struct {
    const Lore *lore;
    bool is_host;
    Inspection inspection;
    Error error;
} Visit;

static void inspect_through(int socket, void *context)
{
    Visit *visit = context;
    Subject subject;
    if (!subject_of_server(socket, &subject, &visit->error))
        return;
    Inspection inspection = inspect(&subject, visit->lore, visit->is_host);
    if (subject_was_served(&subject, &visit->error))
        visit->inspection = inspection;
}

static bool inspect_at(const Venue *venue, const Check *check, Inspection *inspection, Error *err)
{
    Visit visit = {check->lore, .is_host = !venue->container.image};
    Process server = {file_server_command(venue->python), .time_limit = ANSWER_SECONDS, .talk = inspect_through,
                      .context = &visit};
    if (!run_at(venue, false, &server, err))
        return false;
    *inspection = visit.inspection;
    if (visit.error.message)
        vec_push(&inspection->findings,
                 finding_from(SEEN("inspection-failed", "error", visit.error.message, "death", death_of(&server)),
                              &(Knowledge){.lore = check->lore}));
    return true;
}

/* Our own copy of the test, so that an image that we did not build can be checked too. */
static Strings test_command(const char *python, const Check *check)
{
    Strings command = STRINGS(python, "-c", embedded_text("templates/check/carry.py")),
            modules = embedded_names(OPTEST, "");
    vec_each (name, modules)
        strings_add(&command, *name, embedded_text(format(OPTEST "/%s", *name)));
    json_t *words = json_object_get(runtime_words(check->lore->catalog), "optest");
    strings_add(&command, "findings.json", json_pretty(words));
    strings_add(&command, "--json", check->require_gpu ? "--require-gpu" : NULL);
    return command;
}

/* A status that disagrees with the report means that the test crashed on its way out. */
static json_t *result_of(const Process *test, const Lore *lore)
{
    Strings lines = split(test->output, "\r\n");
    json_t *json = lines.len ? json_loads(lines.at[lines.len - 1], 0, NULL) : NULL, *ok = json_object_get(json, "ok");
    if (ok && json_is_true(ok) == (test->status == 0))
        return json;
    Finding death = finding_from(SEEN("no-report", "death", death_of(test)), &(Knowledge){.lore = lore});
    return json_pack("{s:[o]}", "findings", finding_json(&death));
}

/* Those that this machine has, of the accelerator that the image was locked for. */
static Strings nodes_to_pass(const Inspection *inspection, const Catalog *catalog)
{
    const Lock *lock = inspection->environment ? inspection->environment->lock : NULL;
    Strings wanted = lock ? devices_for(catalog, lock->stack.accelerator).nodes : (Strings){0}, present = {0};
    vec_each (node, wanted)
        if (file_exists(*node))
            vec_push(&present, *node);
    return present;
}

static bool check_at(const Venue *venue, const Check *check, Report *report, Error *err)
{
    Inspection inspection;
    Process test = {test_command(venue->python, check), .time_limit = TEST_SECONDS};
    if (!inspect_at(venue, check, &inspection, err))
        return false;
    progress("inspected its files; running the op test");
    Venue equipped = *venue;
    equipped.container.nodes = nodes_to_pass(&inspection, check->lore->catalog);
    if (!run_at(&equipped, true, &test, err))
        return false;
    *report = report_make(&inspection, result_of(&test, check->lore));
    return true;
}

bool check_image(Engines candidates, const char *image, const Check *check, Report *report, Error *err)
{
    Engine engine;
    Venue venue = {"python3", &engine, .container.image = image};
    if (!container_find_engine(candidates, &venue.container, &engine, err))
        return false;
    progress("checking %s with %s", image, engine_label(&engine));
    SCRATCH scratch = scratch_make(err);
    if (!scratch)
        return false;
    Strings options = seccomp_for_async_io(&engine, scratch);
    strings_extend(&options, engine.options);
    engine.options = options;
    return check_at(&venue, check, report, err);
}

bool check_sif(const char *path, const Check *check, Report *report, Error *err)
{
    Venue venue = {"python3", .container.image = path_absolute(path)};
    if (!file_exists(path))
        return fail(err, "there is no %s; `dsrecipe build --engine apptainer` makes it", path);
    if (!apptainer_command(&venue.apptainer, err))
        return false;
    /* Apptainer would put the test's text through a shell, and let this machine's variables in. */
    strings_add(&venue.apptainer, "exec", "--no-eval", "--cleanenv", "--no-home");
    progress("checking %s with apptainer", path);
    Process probe = {STRINGS("true"), .time_limit = ANSWER_SECONDS};
    return run_at(&venue, true, &probe, err) &&
           (probe.status == 0 || fail(err, "apptainer can't start %s %s", path, death_of(&probe))) &&
           check_at(&venue, check, report, err);
}

bool check_python(const char *python, const Check *check, Report *report, Error *err)
{
    if (strchr(python, '/') && folder_list(python).len)
        return fail(err, "%s is a folder; give the interpreter, such as %s", python, path_join(python, "bin/python"));
    return check_at(&(Venue){.python = python}, check, report, err);
}

bool check_archive(const char *path, const char *image, const Check *check, Report *report, Error *err)
{
    SCOPED_FD fd = same(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    Subject subject;
    if (fd < 0)
        return fail_errno(err, "can't read %s", path);
    if (!subject_of_archive(fd, image, &subject, err))
        return fail_within(err, "%s", same(path, "-") ? "standard input" : path);
    Inspection inspection = inspect(&subject, check->lore, false);
    *report = report_make(&inspection, NULL);
    return true;
}
