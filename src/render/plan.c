#include "render/plan.h"

#include "base/embedded.h"

const char *marked(const char *text)
{
    int shebang = starts_with(text, "#!") ? (int)strcspn(text, "\n") + 1 : 0;
    return format("%.*s# " RENDERED_MARK ". Edit the recipe, not this file.\n%s", shebang, text, text + shebang);
}

static File program(const char *name)
{
    return (File){name, marked(embedded_text(format("templates/steps/%s", name)))};
}

static File deb_pins(const char *name, Pins pins)
{
    Buffer text = {0};
    vec_each (pin, pins)
        buffer_printf(&text, "%s  %s=%s\n", pin->files.at[0].sha256, pin->name, pin->version);
    return (File){name, marked(buffer_text(&text))};
}

static File requirements(const char *name, Pins pins)
{
    Buffer text = {0};
    vec_each (pin, pins) {
        buffer_printf(&text, "%s==%s", pin->name, pin->version);
        vec_each (file, pin->files)
            buffer_printf(&text, " --hash=sha256:%s", file->sha256);
        buffer_add(&text, "\n");
    }
    return (File){name, marked(buffer_text(&text))};
}

/* What the op test holds the environment to. */
static File manifest(const LockedStack *stack)
{
    json_t *json =
        json_pack("{s:s, s:s, s:s?, s:o, s:o}", "origin", RENDERED_MARK, "torch", stack->torch, "deepspeed",
                  stack->deepspeed, "ops", json_strings(stack->ops), "cpu_flags", json_strings(stack->cpu_flags));
    return (File){"manifest.json", format("%s\n", json_pretty(json))};
}

/* The step stays valid until the next is added. */
static Step *add_step(Plan *plan, Stage stage, const char *name, const char *title, Strings command)
{
    Step step = {.stage = stage, .name = name, .title = title, .command = command};
    vec_push(&step.files, program(command.at[0]));
    vec_push(&plan->steps, step);
    return &plan->steps.at[plan->steps.len - 1];
}

static void add_argument_file(Step *step, File file)
{
    vec_push(&step->files, file);
    vec_push(&step->command, file.name);
}

static void plan_debs(Plan *plan, Stage stage, const char *name, const char *title, Strings requested, Pins pins)
{
    if (!requested.len)
        return;
    Step *step = add_step(plan, stage, name, title, STRINGS("debs.sh"));
    add_argument_file(step, deb_pins(format("%s.txt", name), pins));
    strings_extend(&step->command, requested);
}

static void plan_stack(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    /* An official base image has its own versions of the base packages, which must give way. */
    plan_debs(plan, STAGE_STACK, "system", "Python and a C compiler", sets[DEBS_RUNTIME].requested,
              pins_overlay(sets[DEBS_BASE].pins, sets[DEBS_RUNTIME].pins));

    Step *step = add_step(plan, STAGE_STACK, "python", "The virtual environment",
                          STRINGS("python.sh", stack->python, stack->gcc));
    add_argument_file(step, requirements("installer.txt", sets[PYTHON_INSTALLER].pins));

    step = add_step(plan, STAGE_STACK, "stack", format("torch %s and its libraries", stack->torch),
                    STRINGS("packages.sh"));
    add_argument_file(step, requirements("stack.txt", sets[PYTHON_STACK].pins));
}

static void plan_toolchain(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    plan_debs(plan, STAGE_TOOLCHAIN, "compiler", "The C++ compiler", sets[DEBS_COMPILER].requested,
              sets[DEBS_COMPILER].pins);

    Step *step = add_step(plan, STAGE_TOOLCHAIN, "toolkit", format("CUDA toolkit %s", stack->toolkit),
                          STRINGS("toolkit.sh", stack->gcc));
    add_argument_file(step, requirements("toolkit.txt", sets[PYTHON_TOOLKIT].pins));
    vec_push(&step->files, program("cuda_home.py"));
}

static void plan_deepspeed(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    Step *step = add_step(plan, STAGE_OPS, "ops", "Compiling the ops, with DS_BUILD_OPS=1", STRINGS("ops.sh"));
    add_argument_file(step, requirements("deepspeed.txt", sets[PYTHON_DEEPSPEED].pins));
    add_argument_file(step, requirements("build.txt", sets[PYTHON_BUILD].pins));
    vec_push(&step->files, program("build_ops.py"));
    strings_add(&step->command, "--gpu-archs", plan->gpu_archs, "--march", stack->march);
    if (stack->simd)
        strings_add(&step->command, "--simd", stack->simd);
    if (stack->skip_cuda_check)
        vec_push(&step->command, "--skip-cuda-check");
    vec_push(&step->command, "--ops");
    strings_extend(&step->command, stack->ops);

    step = add_step(plan, STAGE_FINAL, "deepspeed", format("DeepSpeed %s", stack->deepspeed), STRINGS("deepspeed.sh"));
    step->is_offline = true;
}

/* The whole environment is listed, so a live host also gets back what earlier packages displaced. */
static void plan_user_packages(Plan *plan)
{
    const PinSet *sets = plan->lock->sets;
    Pins all = pins_overlay(sets[PYTHON_STACK].pins, sets[PYTHON_PACKAGES].pins), wheels = {0}, sdists = {0};
    vec_each (pin, all)
        vec_push(pin_is_sdist(pin) ? &sdists : &wheels, *pin);
    Step *step = add_step(plan, STAGE_FINAL, "packages", "The recipe's Python packages", STRINGS("packages.sh"));
    step->is_for_live_hosts = !sets[PYTHON_PACKAGES].pins.len;
    add_argument_file(step, requirements(step->is_for_live_hosts ? "stack.txt" : "packages.txt", wheels));
    if (sdists.len)
        add_argument_file(step, requirements("sdists.txt", sdists));
}

/* What changes most often comes last, where it costs no compiling. */
Plan plan_make(const Lock *lock)
{
    const PinSet *sets = lock->sets;
    Plan plan = {
        .lock = lock,
        .summary = lock_summary(lock),
        .gpu_archs = join(lock->stack.gpu_archs, ";"),
        .library = program("lib.sh"),
        .base_pins = deb_pins("base.txt", sets[DEBS_BASE].pins),
    };
    plan_stack(&plan);
    if (sets[PYTHON_TOOLKIT].pins.len)
        plan_toolchain(&plan);
    if (lock->stack.deepspeed)
        plan_deepspeed(&plan);

    Step *step = add_step(&plan, STAGE_FINAL, "activate", "The activation file and the op test",
                          STRINGS("activate.sh", plan.gpu_archs));
    step->is_offline = true;
    vec_push(&step->files, program("optest.py"));
    vec_push(&step->files, manifest(&lock->stack));

    plan_debs(&plan, STAGE_FINAL, "extra", "The recipe's system packages", sets[DEBS_EXTRA].requested,
              sets[DEBS_EXTRA].pins);
    plan_user_packages(&plan);
    return plan;
}
