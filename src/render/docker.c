/* The Dockerfile, with each step as a file beside it so that each has its own layer. */
#include "render/render.h"
#include "render/template.h"

static const char *const stage_names[STAGE_COUNT] = {"stack", "toolchain", "ops", "image"};

static const char *add_step_file(Files *files, File file)
{
    file.name = format("steps/%s", file.name);
    files_add(files, file);
    return file.name;
}

static json_t *steps_of(const Plan *plan, Stage stage, Files *files)
{
    json_t *steps = json_array();
    vec_each (step, plan->steps) {
        if (step->stage != stage || step->is_for_live_hosts)
            continue;
        Strings paths = {0};
        vec_each (file, step->files)
            vec_push(&paths, add_step_file(files, *file));
        json_array_append_new(steps,
                              json_pack("{s:s, s:o, s:o, s:b}", "title", step->title, "paths", json_strings(paths),
                                        "command", json_strings(step->command), "downloads", !step->is_offline));
    }
    return steps;
}

static json_t *stages_of(const Plan *plan, const char *base, bool devel, Files *files)
{
    const char *const parents[STAGE_COUNT] = {
        [STAGE_STACK] = base,
        [STAGE_TOOLCHAIN] = stage_names[STAGE_STACK],
        [STAGE_OPS] = stage_names[STAGE_TOOLCHAIN],
        [STAGE_FINAL] = stage_names[devel ? STAGE_TOOLCHAIN : STAGE_STACK],
    };
    json_t *stages = json_array();
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        json_t *steps = steps_of(plan, stage, files);
        if (json_array_size(steps))
            json_array_append_new(stages,
                                  json_pack("{s:s, s:s, s:b, s:b, s:o}", "name", stage_names[stage], "from",
                                            parents[stage], "is_first", stage == STAGE_STACK, "takes_wheel",
                                            stage == STAGE_FINAL && plan->lock->stack.deepspeed, "steps", steps));
    }
    return stages;
}

static bool add_rendered(Files *files, const char *name, const json_t *values, Error *err)
{
    const char *text = template_render(format("docker/%s.in", name), values, err);
    if (text)
        files_add(files, (File){name, marked(text)});
    return text;
}

static bool render_docker(const Plan *plan, Files *files, Error *err)
{
    const LockedStack *stack = &plan->lock->stack;
    bool bootstrap = same(stack->base, "bootstrap"), devel = same(stack->flavor, "devel");
    // clang-format off
    json_t *values = json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:b, s:b, s:b, s:o}",
                               "summary", plan->summary,
                               "tag", default_tag(plan->lock),
                               "prefix", "/opt/dsrecipe",
                               "gpu_archs", plan->gpu_archs,
                               "codename", stack->codename,
                               "deb_arch", stack->deb_arch,
                               "has_lib64", same(stack->deb_arch, "amd64"),
                               "bootstrap_base", bootstrap,
                               "devel", devel,
                               "stages", stages_of(plan, bootstrap ? "scratch" : stack->base, devel, files));
    // clang-format on
    add_step_file(files, plan->library);
    files_add(files, (File){".gitignore", marked("/base.tar*\n/build.log\n")});
    if (bootstrap)
        add_step_file(files, plan->base_pins);
    return add_rendered(files, "Dockerfile", values, err) &&
           (!bootstrap || add_rendered(files, "base.sh", values, err));
}

const Target docker_target = {"docker", render_docker, {"Dockerfile", "base.sh", ".gitignore", "steps/"}};
