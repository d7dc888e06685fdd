#include "image/build.h"

#include "base/progress.h"
#include "cmd/command.h"

static bool build_and_check_sif(const Arguments *arguments, const Build *build, Report *report, Error *err)
{
    /* It will be replaced. */
    if (!ends_with(build->tag, ".sif"))
        return fail(err, "with apptainer, --tag names the file to write, which must end in .sif");
    Rendering rendering;
    return render(build->lock, STRINGS("apptainer"), &rendering, err) &&
           rendering_write(&rendering, build->folder, err) && sif_build(build, err) &&
           check_sif(build->tag, arguments->require_gpu, report, err);
}

static bool build_and_check(const Arguments *arguments, Report *report, Error *err)
{
    const Lock *lock = open_lock(arguments, err);
    if (!lock)
        return false;
    Build build = {lock, output_folder(arguments, lock),
                   arguments->tag ? arguments->tag : default_image(arguments, lock)};
    if (uses_apptainer(arguments))
        return build_and_check_sif(arguments, &build, report, err);
    if (!made_of(build.tag, ALNUM "._-/:") || !strchr(ALNUM, *build.tag))
        return fail(err, "'%s' is not a tag for an image", build.tag);
    Rendering rendering;
    Engines candidates;
    Engine used;
    if (!engine_candidates(arguments->engine, &candidates, err) || !render(lock, STRINGS("docker"), &rendering, err) ||
        !rendering_write(&rendering, build.folder, err) || !image_build(&build, candidates, &used, err))
        return false;

    double start = clock_seconds();
    if (!check_image(engines_sharing_images(candidates, &used), build.tag, arguments->require_gpu, report, err))
        return false;
    progress("checking the image took %s", duration_since(start));
    return true;
}

static Status run(const Arguments *arguments)
{
    Error err;
    Report report;
    return build_and_check(arguments, &report, &err) ? print_report(arguments, &report) : give_up(&err);
}

static const Flag flags[] = {
    TEXT_FLAG("tag", 't', tag, "TAG", "the image's name (default: dsrecipe-NAME)"),
    ENGINE_FLAG,
    OUTPUT_FLAG,
    REQUIRE_GPU_FLAG,
    {0},
};

const Command build_command = {"build", "Build the image, then check it.", NULL, flags, run};
