#include <stdio.h>

#include "base/file.h"
#include "base/path.h"
#include "base/write.h"
#include "cmd/command.h"

bool print_report(const Arguments *arguments, const Report *report, Error *err)
{
    print_text(stdout, format("%s\n", arguments->json ? json_pretty(report->json) : report_text(report)));
    fflush(stdout);
    return (!arguments->junit || file_write(arguments->junit, report_junit(report), 0666, err)) &&
           answer(report->ok, err);
}

static bool check(const Arguments *arguments, Report *report, Error *err)
{
    const char *image = arguments->operand;
    Check how = {open_lore(arguments, err), arguments->require_gpu};
    if (!how.lore)
        return false;
    if (arguments->archive && (arguments->python || arguments->engine || arguments->require_gpu))
        return fail(err, "--archive runs nothing, so it goes with none of --python, --engine and --require-gpu");
    if (arguments->archive)
        return check_archive(arguments->archive, image, &how, report, err);
    if (image && arguments->python)
        return fail(err, "give an image or --python, not both");
    if (arguments->python)
        return check_python(arguments->python, &how, report, err);
    if (!image && !file_exists(arguments->file))
        return fail(err, "there is no %s to name the image; give IMAGE, --archive FILE or --python PATH",
                    arguments->file);
    if (!image) {
        const Lock *lock = open_lock(arguments, err);
        if (!lock || !require_linux(lock, "an image", err))
            return false;
        image = default_image(arguments, lock);
    }
    if (uses_apptainer(arguments) || ends_with(image, ".sif"))
        return check_sif(image, &how, report, err);
    if (strstr(path_name(image), ".tar") && file_exists(image))
        return fail(err, "%s is a file; for a saved image, say --archive %s", image, image);
    Engines candidates;
    return engine_candidates(arguments->engine, &candidates, err) && check_image(candidates, image, &how, report, err);
}

static bool run(const Arguments *arguments, Error *err)
{
    Report report;
    return check(arguments, &report, err) && print_report(arguments, &report, err);
}

static const Flag flags[] = {
    TEXT_FLAG("python", 0, python, "PATH", "check this interpreter's environment, and no image"),
    TEXT_FLAG("archive", 0, archive, "FILE", "only inspect, a `docker save` or OCI archive; - is standard input"),
    ENGINE_FLAG,
    REQUIRE_GPU_FLAG,
    SWITCH("json", json, "print JSON"),
    TEXT_FLAG("junit", 0, junit, "FILE", "also write the results as JUnit XML"),
    {0},
};

const Command check_command = {
    .name = "check",
    .summary = "Prove an image or an environment by inspecting and running its ops.",
    .details = "With no image named, it is the recipe's. Without a GPU the CPU ops are run, and the CUDA ops are "
               "inspected and loaded; those are never reported as passed.",
    .examples = {"dsrecipe check --junit report.xml", "dsrecipe check --python .venv/bin/python --require-gpu",
                 "docker save train | dsrecipe check --archive -"},
    .operand = "IMAGE",
    .flags = flags,
    .run = run,
};
