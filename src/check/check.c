#include "check/check.h"

#include "base/client.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/progress.h"
#include "image/apptainer.h"
#include "image/container.h"

enum { TEST_SECONDS = 900 };

/* Our own copy of the test, so an image that we did not build can be checked too. */
static Strings test_command(const char *python, bool require_gpu)
{
    Strings command = STRINGS(python, "-c", embedded_text("templates/steps/optest.py"), "--json");
    if (require_gpu)
        vec_push(&command, "--require-gpu");
    return command;
}

static Report report_of_death(const Process *test)
{
    const char *how = test->status > 128 ? strsignal(test->status - 128) : format("status %d", test->status);
    const char *cause = format("The op test ended (%s) before it could report:\n%s", how, process_complaint(test));
    const char *fix = "See that python3 is the environment's, or build it again.";
    json_t *valid_cause = json_string(cause) ? json_string(cause) : json_string(how);
    return (Report){
        .json = json_pack("{s:b, s:n, s:[], s:[{s:s, s:o, s:s}]}", "ok", false, "gpu", "ops", "findings", "id",
                          "test-died", "cause", valid_cause, "fix", fix),
        .text = format("FAILED: %s\n  fix: %s", cause, fix),
    };
}

/* A status that disagrees with the report means that the test crashed on its way out. */
static Report read_report(const Process *test)
{
    Strings lines = split(test->output, "\r\n");
    json_t *json = lines.len ? json_loads(lines.at[lines.len - 1], 0, NULL) : NULL;
    Report report = {json_is_true(json_object_get(json, "ok")), json, json_text_at(json, "text")};
    if (!report.text || report.ok != (test->status == 0))
        return report_of_death(test);
    json_object_del(json, "text");
    return report;
}

bool check_image(Engines candidates, const char *image, bool require_gpu, Report *report, Error *err)
{
    Container container = {.image = image, .command = test_command("python3", require_gpu), .time_limit = TEST_SECONDS};
    Engine engine;
    Process test;
    if (!container_find_engine(candidates, &container, &engine, err))
        return false;
    progress("checking %s with %s", image, engine_label(&engine));
    if (!container_run(&engine, &container, &test, err))
        return false;
    *report = read_report(&test);
    return true;
}

bool check_sif(const char *path, bool require_gpu, Report *report, Error *err)
{
    Process test = {.time_limit = TEST_SECONDS};
    if (!apptainer_command(&test.argv, err))
        return false;
    if (!file_exists(path))
        return fail(err, "there is no %s; `dsrecipe build --engine apptainer` makes it", path);
    /* Apptainer would put the test's text through a shell, and let this machine's variables in. */
    strings_add(&test.argv, "exec", "--no-eval", "--cleanenv", "--no-home");
    if (machine_has_gpus())
        vec_push(&test.argv, "--nv");
    vec_push(&test.argv, path_absolute(path));
    Process probe = {.time_limit = TEST_SECONDS};
    strings_extend(&probe.argv, test.argv);
    vec_push(&probe.argv, "true");
    strings_extend(&test.argv, test_command("python3", require_gpu));
    progress("checking %s with apptainer", path);
    if (!process_succeed(&probe, err) || !process_run(&test, err))
        return false;
    *report = read_report(&test);
    return true;
}

bool check_python(const char *python, bool require_gpu, Report *report, Error *err)
{
    Process test = {.argv = test_command(python, require_gpu), .time_limit = TEST_SECONDS};
    if (!process_run(&test, err))
        return false;
    *report = read_report(&test);
    return true;
}
