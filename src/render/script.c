/* bootstrap.sh: all the steps in one file, for a machine that is already running. */
#include "base/embedded.h"
#include "base/quote.h"
#include "base/sha256.h"
#include "render/render.h"

enum { KEY_DIGITS = 16 };

/* A step is run again when it, or any before it, has changed. */
static const char *step_key(const Step *step, const char *previous_key)
{
    Buffer inputs = {0};
    buffer_printf(&inputs, "%s\n%s\n", previous_key, quote_shell_words(step->command));
    vec_each (file, step->files)
        buffer_add(&inputs, file->text);
    return slice(sha256_hex(buffer_text(&inputs)), KEY_DIGITS);
}

static json_t *steps_of(const Plan *plan, Files *inside)
{
    json_t *steps = json_array();
    const char *key = plan->library.text;
    vec_each (step, plan->steps) {
        if (step->audience == FOR_IMAGES)
            continue;
        key = step_key(step, key);
        json_array_append_new(steps,
                              json_pack("{s:s, s:s, s:s, s:o}", "key", key, "megabytes", format("%zu", step->megabytes),
                                        "title", step->title, "command", json_strings(step->command)));
        vec_each (file, step->files)
            files_add(inside, *file);
    }
    return steps;
}

static void set_text(json_t *values, const char *name, const char *text)
{
    json_object_set_new(values, name, json_string(text ? text : ""));
}

static json_t *arguments_of(const Step *step)
{
    return json_strings(step->command.len ? strings_from(step->command.at + 1) : step->command);
}

/* What the script's checks hold the machine to. To the shell, empty is false. */
static void add_demands(json_t *values, const Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    set_text(values, "arch", stack->arch);
    set_text(values, "glibc", stack->glibc);
    set_text(values, "distro", plan->host_packages.command.len ? stack->distro : NULL);
    set_text(values, "driver", stack->driver);
    set_text(values, "driver_floor", stack->driver_floor);
    set_text(values, "driver_branch", stack->install_driver.branch);
    set_text(values, "accelerator", accelerator_names[stack->accelerator]);
    set_text(values, "driver_distro", stack->install_driver.branch ? stack->distro : NULL);
    set_text(values, "system_toolkit", stack->toolkit_source == SOURCE_SYSTEM ? stack->toolkit : NULL);
    set_text(values, "compiles", stack->ops.len ? "yes" : NULL);
    set_text(values, "has_deepspeed", stack->deepspeed ? "yes" : NULL);
    set_text(values, "has_ipykernel", pins_find(plan->lock->sets[PYTHON_PACKAGES].pins, "ipykernel") ? "yes" : NULL);
    set_text(values, "may_skip_toolchain", plan->may_skip_toolchain ? "yes" : NULL);
    json_object_set_new(values, "wheel", json_strings(plan->wheel));
    json_object_set_new(values, "cpu_flags", json_strings(stack->cpu_flags));
    json_object_set_new(values, "gpu_archs", json_strings(stack->gpu_archs));
    json_object_set_new(values, "modules", json_strings(stack->modules));
    json_object_set_new(values, "system_packages", arguments_of(&plan->host_packages));
    json_object_set_new(values, "driver_install", arguments_of(&plan->host_driver));
}

static bool render_script(const Plan *plan, Files *files, Error *err)
{
    Files inside = {0};
    Strings runner = STRINGS("runner.sh", "hooks.sh");
    if (plan->host_driver.command.len)
        vec_push(&runner, "reboot.sh");
    vec_each (name, runner)
        files_add(&inside, (File){*name, embedded_text(format("templates/script/%s", *name))});
    files_add(&inside, plan->library);
    vec_each (file, plan->host_packages.files)
        files_add(&inside, *file);
    vec_each (file, plan->host_driver.files)
        files_add(&inside, *file);
    json_t *steps = steps_of(plan, &inside), *texts = json_array();
    vec_each (file, inside)
        json_array_append_new(texts, json_pack("{s:s, s:s}", "name", file->name, "text", file->text));

    json_t *values = json_pack("{s:s, s:s, s:o, s:o}", "summary", plan->summary, "name", plan->lock->stack.name,
                               "steps", steps, "files", texts);
    add_demands(values, plan);
    return files_add_rendered(files, "script", "bootstrap.sh", values, err);
}

const Target script_target = {"script", render_script};
