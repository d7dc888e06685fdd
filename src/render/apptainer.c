/* An Apptainer definition. One stage can't start from another there, so a runtime image installs the stack twice. */
#include "render/context.h"

#define BIT(stage) (1u << (stage))

static json_t *stage_of(const Plan *plan, const char *name, unsigned stages)
{
    json_t *steps = json_array();
    Strings paths = STRINGS("steps/lib.sh");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (stages & BIT(stage))
            context_steps(plan, stage, steps);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *own = json_object_get(json_array_get(steps, i), "paths");
        for (size_t j = 0; j < json_array_size(own); j++)
            vec_push(&paths, json_string_value(json_array_get(own, j)));
    }
    return json_pack("{s:s, s:o, s:o, s:b, s:b, s:b}", "stage", name, "steps", steps, "paths",
                     json_strings(strings_as_set(paths)), "finds_wheel",
                     (plan->wheel.len || plan->lock->builds.len) && (stages & BIT(STAGE_WHEEL)), "takes_extensions",
                     plan->lock->builds.len && !(stages & BIT(STAGE_EXTENSIONS)), "takes_wheel",
                     plan->lock->stack.deepspeed && !(stages & BIT(STAGE_OPS)));
}

/* Apptainer refuses a reference that has both a tag and a digest. */
static const char *without_tag(const char *image)
{
    const char *digest = strchr(image, '@'), *repository = before(image, "@"), *colon = strrchr(repository, ':');
    bool has_both = digest && colon && !strchr(colon, '/');
    return has_both ? format("%.*s%s", (int)(colon - repository), repository, digest) : image;
}

static bool render_apptainer(const Plan *plan, Files *files, Error *err)
{
    const LockedStack *stack = &plan->lock->stack;
    unsigned building =
        BIT(STAGE_STACK) | BIT(STAGE_WHEEL) | BIT(STAGE_TOOLCHAIN) | BIT(STAGE_OPS) | BIT(STAGE_EXTENSIONS);
    bool devel = stack->flavor == FLAVOR_DEVEL;
    json_t *stages = json_array();
    if (has_toolchain(plan->lock) && !devel)
        json_array_append_new(stages, stage_of(plan, "ops", building));
    json_array_append_new(stages, stage_of(plan, "image", (devel ? building : BIT(STAGE_STACK)) | BIT(STAGE_FINAL)));
    json_t *values = json_pack("{s:s, s:s, s:s, s:s, s:b, s:o}", "summary", plan->summary, "name", stack->name,
                               "prefix", IMAGE_PREFIX, "base", without_tag(stack->base), "bootstrap_base",
                               is_bootstrapped(stack), "stages", stages);
    return files_add_rendered(files, "apptainer", "apptainer.def", values, err) && context_add(plan, files, err);
}

const Target apptainer_target = {"apptainer", render_apptainer};
