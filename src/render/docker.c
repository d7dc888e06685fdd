/* The Dockerfile, with each step as a file beside it so that each has its own layer. */
#include "render/context.h"

static const char *const stage_names[STAGE_COUNT] = {"stack", "wheel", "toolchain", "ops", "extensions", "image"};

/* The stage whose folder of wheels this one starts with. An empty one is the same to the cache in every build. */
static const char *source_of_wheel(const Plan *plan, Stage stage)
{
    if (stage == STAGE_FINAL)
        return plan->lock->stack.deepspeed ? stage_names[STAGE_OPS] : NULL;
    return plan->wheel.len && stage == (plan->may_skip_toolchain ? STAGE_TOOLCHAIN : STAGE_OPS)
               ? stage_names[STAGE_WHEEL]
               : NULL;
}

static json_t *stages_of(const Plan *plan, const char *base, bool devel)
{
    const char *const parents[STAGE_COUNT] = {
        [STAGE_STACK] = base,
        [STAGE_WHEEL] = stage_names[STAGE_STACK],
        [STAGE_TOOLCHAIN] = stage_names[STAGE_STACK],
        [STAGE_OPS] = stage_names[STAGE_TOOLCHAIN],
        [STAGE_EXTENSIONS] = stage_names[STAGE_TOOLCHAIN],
        [STAGE_FINAL] = stage_names[devel ? STAGE_TOOLCHAIN : STAGE_STACK],
    };
    json_t *stages = json_array();
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        json_t *steps = json_array();
        context_steps(plan, stage, steps);
        if (json_array_size(steps))
            json_array_append_new(stages, json_pack("{s:s, s:s, s:b, s:b, s:b, s:s*, s:o}", "name", stage_names[stage],
                                                    "from", parents[stage], "is_first", stage == STAGE_STACK,
                                                    "finds_wheel", stage == STAGE_WHEEL || stage == STAGE_EXTENSIONS,
                                                    "takes_extensions", stage == STAGE_FINAL && plan->lock->builds.len,
                                                    "wheel_from", source_of_wheel(plan, stage), "steps", steps));
    }
    return stages;
}

static void add_label(json_t *labels, const char *key, const char *value)
{
    if (value && *value)
        json_array_append_new(labels, json_pack("{s:s, s:s}", "key", key, "value", value));
}

static json_t *labels_of(const Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const char *digest = strchr(stack->base, '@');
    json_t *labels = json_array();
    add_label(labels, "dsrecipe.torch", stack->torch ? format("%s+%s", stack->torch, stack->torch_build) : NULL);
    add_label(labels, "dsrecipe.tensorflow", stack->tensorflow);
    add_label(labels, "dsrecipe.deepspeed", stack->deepspeed);
    add_label(labels, "dsrecipe.gpus", join(stack->gpu_archs, " "));
    add_label(labels, "org.opencontainers.image.title", stack->name);
    add_label(labels, "org.opencontainers.image.version", stack->deepspeed ?: stack->torch ?: stack->tensorflow);
    add_label(labels, "org.opencontainers.image.base.name", is_bootstrapped(stack) ? NULL : before(stack->base, "@"));
    add_label(labels, "org.opencontainers.image.base.digest", digest ? digest + 1 : NULL);
    return labels;
}

static json_t *variables_of(const Lock *lock)
{
    Strings own = locked_list(lock, KEY_ENV);
    json_t *rows = json_array();
    vec_each (variable, own)
        json_array_append_new(
            rows, json_pack("{s:s, s:s}", "key", before(*variable, "="), "text", value_after_name(*variable)));
    return rows;
}

static json_t *device_nodes_of(const Lock *lock)
{
    json_t *rows = json_array();
    vec_each (node, lock->catalog->accelerators.at[lock->stack.accelerator].nodes)
        json_array_append_new(rows, json_pack("{s:s}", "node", *node));
    return rows;
}

static bool render_docker(const Plan *plan, Files *files, Error *err)
{
    const LockedStack *stack = &plan->lock->stack;
    bool bootstrap = is_bootstrapped(stack), devel = stack->flavor == FLAVOR_DEVEL;
    // clang-format off
    json_t *values = json_pack("{s:s, s:s, s:s, s:s*, s:s*, s:s, s:s, s:s*, s:s*, s:b, s:b, s:b, s:b, s:o, s:o}",
                               "summary", plan->summary,
                               "tag", default_tag(plan->lock),
                               "prefix", IMAGE_PREFIX,
                               "variable", plan->variable,
                               "value", plan->value,
                               "deb_arch", stack->deb_arch,
                               "epoch", IMAGE_EPOCH,
                               "library_path", stack->library_path,
                               "requirement", stack->driver_floor ? format("driver>=%s", stack->driver_floor) : NULL,
                               "bootstrap_base", bootstrap,
                               "own_base", !bootstrap && json_object_get(plan->lock->recipe, key_name(KEY_BASE)),
                               "keeps_toolkit", devel && stack->toolkit,
                               "has_wheel", plan->wheel.len > 0,
                               "labels", labels_of(plan),
                               "stages", stages_of(plan, bootstrap ? "scratch" : stack->base, devel));
    // clang-format on
    json_object_set_new(values, "own_variables", variables_of(plan->lock));
    json_object_set_new(values, "has_work", json_boolean(plan->copied.name || locked_list(plan->lock, KEY_RUN).len));
    json_object_set_new(values, "nodes", device_nodes_of(plan->lock));
    return files_add_rendered(files, "docker", "Dockerfile", values, err) && context_add(plan, files, err);
}

const Target docker_target = {"docker", render_docker};
