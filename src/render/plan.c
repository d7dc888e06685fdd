#include <fnmatch.h>

#include "base/date.h"
#include "base/embedded.h"
#include "lockfile/wheel.h"
#include "render/pin_files.h"
#include "render/steps.h"

/* Megabytes of disk at the peak of a step, rounded up from the largest that were measured. */
enum {
    DISK_SMALL = 200,
    DISK_CONDA = 800,
    DISK_TOOLKIT = 600,
    DISK_OPS = 500,
    DISK_CPU_TORCH = 1500,
    DISK_CUDA_12_TORCH = 7500,
    DISK_CUDA_13_TORCH = 5500,
    DISK_TENSORFLOW = 6000,
};

const char *marked(const char *text)
{
    int first_line = starts_with(text, "#!") || starts_with(text, "#cloud-config") ? (int)strcspn(text, "\n") + 1 : 0;
    return format("%.*s# " RENDERED_MARK ". Edit the recipe, not this file.\n%s", first_line, text, text + first_line);
}

File step_program(const char *name)
{
    const char *text = marked(embedded_text(format("templates/steps/%s", name)) ?: "");
    return (File){name, ends_with(name, ".cu") ? format("//%s", text + strlen("#")) : text};
}

/* Never a mirror: the steps look for that where they run. */
static const char *home_of(const Plan *plan, const char *repository)
{
    return catalog_repository(plan->lock->catalog, repository)->url;
}

/* What the op test holds the environment to. */
static File manifest(const Lock *lock)
{
    const LockedStack *stack = &lock->stack;
    json_t *json =
        json_pack("{s:s, s:s}", "origin", RENDERED_MARK, "accelerator", accelerator_names[stack->accelerator]);
    json_object_update(json, stack->tensorflow
                                 ? json_pack("{s:s, s:s, s:s}", "tensorflow", stack->tensorflow, "cuda", stack->toolkit,
                                             "cudnn", stack->cudnn)
                                 : json_pack("{s:s, s:s}", "torch", stack->torch, "torch_build", stack->torch_build));
    json_object_update(json, json_pack("{s:s?, s:o, s:o, s:o}", "deepspeed", stack->deepspeed, "ops",
                                       json_strings(stack->ops), "cpu_flags", json_strings(stack->cpu_flags),
                                       "gpu_archs", json_strings(stack->gpu_archs)));
    Strings extensions = {0};
    vec_each (pin, lock->sets[PYTHON_EXTENSIONS].pins)
        vec_push(&extensions, pin->name);
    json_object_update(json, json_pack("{s:o*}", "extensions", extensions.len ? json_strings(extensions) : NULL));
    return (File){"manifest.json", format("%s\n", json_pretty(json))};
}

/* For `check`. Pinning the wheel that an image holds must not change that image. */
static File travelling_lock(const Lock *lock)
{
    Lock unpinned = *lock;
    unpinned.wheel = (Artifact){0};
    unpinned.builds.at = NULL;
    unpinned.builds.len = unpinned.builds.cap = 0;
    vec_each (build, lock->builds)
        vec_push(&unpinned.builds,
                 (ExtensionBuild){build->name, build->gpu_archs, build->environment, .megabytes = build->megabytes});
    return (File){"recipe.lock", marked(strchr(lock_text(&unpinned), '\n') + 1)};
}

static Step step_of(Stage stage, const char *title, Strings command)
{
    Step step = {.stage = stage, .title = title, .command = command, .megabytes = DISK_SMALL};
    vec_push(&step.files, step_program(command.at[0]));
    return step;
}

Step *add_step(Plan *plan, Stage stage, const char *title, Strings command)
{
    vec_push(&plan->steps, step_of(stage, title, command));
    return &plan->steps.at[plan->steps.len - 1];
}

Step *add_python_step(Plan *plan, Stage stage, const char *title, Strings command)
{
    Step *step = add_step(plan, stage, title, command);
    vec_push(&step->files, step_program("bytecode.py"));
    return step;
}

void add_argument_file(Step *step, File file)
{
    vec_push(&step->files, file);
    vec_push(&step->command, file.name);
}

static Step system_step(const Lock *lock, Stage stage, const char *title, File pins, const char *date,
                        Strings requested)
{
    Step step = step_of(stage, title, STRINGS("system.sh", packager_names[lock->stack.packager]));
    step.audience = FOR_IMAGES;
    add_argument_file(&step, pins);
    strings_extend(&step.command, requested);
    vec_push(&step.files, step_program(format("%s.sh", packager_names[lock->stack.packager])));
    if (lock->stack.packager == PACKAGER_APT)
        vec_push(&step.files, step_program("apt_sources.sh"));
    add_snapshots(&step.files, pins.name, lock, date);
    vec_push(&step.files,
             (File){"drivers.txt", marked(format("%s\n", join(lock->catalog->defaults.driver_packages, "\n")))});
    return step;
}

/* An official base image has its own versions of the base packages, which give way in the first such step. */
static void plan_system(Plan *plan, Stage stage, SetId id, const char *title)
{
    const PinSet *sets = plan->lock->sets;
    if (!sets[id].requested.len)
        return;
    bool is_first = id == SYSTEM_RUNTIME || !sets[SYSTEM_RUNTIME].requested.len;
    Pins none = {0};
    File pins =
        system_pins(format("%s.txt", set_names[id]), is_first ? sets[SYSTEM_BASE].pins : none, sets[id].pins, none);
    const char *date = later_date(sets[SYSTEM_BASE].date, sets[id].date);
    vec_push(&plan->steps, system_step(plan->lock, stage, title, pins, date, sets[id].requested));
}

static Step host_packages(const Lock *lock)
{
    const PinSet *runtime = &lock->sets[SYSTEM_RUNTIME], *compiler = &lock->sets[SYSTEM_COMPILER],
                 *extra = &lock->sets[SYSTEM_EXTRA];
    Strings requested = {0};
    strings_extend(&requested, runtime->requested);
    strings_extend(&requested, extra->requested);
    if (compiler->requested.len)
        vec_push(&requested, "--compiler");
    strings_extend(&requested, compiler->requested);
    File file = system_pins("system.txt", lock->sets[SYSTEM_BASE].pins, pins_overlay(runtime->pins, extra->pins),
                            compiler->pins);
    return requested.len ? system_step(lock, STAGE_STACK, NULL, file, lock_date(lock), requested) : (Step){0};
}

static void add_section(Step *step, const char *option, Strings words)
{
    if (words.len)
        vec_push(&step->command, option);
    strings_extend(&step->command, words);
}

static Step host_driver(const Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const DriverInstall *install = &stack->install_driver;
    if (!install->branch)
        return (Step){0};
    Step step = step_of(STAGE_STACK, NULL, STRINGS("driver.sh", packager_names[stack->packager]));
    vec_push(&step.files, step_program(format("driver_%s.sh", packager_names[stack->packager])));
    const Distro *distro = catalog_distro(plan->lock->catalog, stack->distro);
    const Arch *arch = catalog_arch(plan->lock->catalog, stack->arch);
    if (install->from_nvidia && distro && distro->nvidia.key && arch) {
        add_section(&step, "--repository",
                    STRINGS(home_of(plan, "nvidia"), nvidia_folder(distro, arch), distro->nvidia.key));
        strings_extend(&step.command, stack->nvidia_signed_by);
    }
    add_section(&step, "--stream", STRINGS(install->stream));
    add_section(&step, "--first", install->first);
    add_section(&step, "--packages", install->packages);
    add_section(&step, "--fabric", install->fabric);
    add_section(&step, "--nvlink5", install->nvlink5);
    return step;
}

static Files base_files(const Lock *lock)
{
    const PinSet *base = &lock->sets[SYSTEM_BASE];
    Files files = {0};
    vec_push(&files, system_pins("base.txt", (Pins){0}, base->pins, (Pins){0}));
    vec_push(&files, step_program("apt_sources.sh"));
    add_snapshots(&files, "base.txt", lock, base->date);
    return files;
}

static void plan_conda(Plan *plan, Stage stage, SetId id, const char *title)
{
    const Lock *lock = plan->lock;
    if (!lock->sets[id].pins.len)
        return;
    const char *verb = id == CONDA_RUNTIME ? "create" : "install";
    Step *step = add_step(plan, stage, title, STRINGS("conda.sh", verb, home_of(plan, "micromamba")));
    step->megabytes = DISK_CONDA;
    add_argument_file(step, downloads("micromamba.txt", lock->sets[CONDA_INSTALLER].pins));
    add_argument_file(step, conda_pins(format("%s.txt", set_names[id]), lock->sets[id].pins));
    if (id == CONDA_TOOLKIT)
        vec_push(&step->command, lock->stack.toolkit);
}

Step *plan_packages(Plan *plan, Stage stage, const char *title, const char *name, Pins pins, Strings places)
{
    Pins wheels = {0}, pytorchs = {0};
    vec_each (pin, pins)
        vec_push(pin->from ? &pytorchs : &wheels, *pin);
    Step *step = add_python_step(plan, stage, title, STRINGS("packages.sh"));
    add_argument_file(step, requirements_from(format("%s.txt", name), places, wheels));
    if (pytorchs.len) {
        strings_add(&step->command, "--pytorch", home_of(plan, "pytorch"), pytorchs.at->from);
        add_argument_file(step, requirements(format("%s-pytorch.txt", name), pytorchs));
    }
    return step;
}

static bool matches_any(Strings patterns, const char *name)
{
    vec_each (pattern, patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

/* The largest wheels go ahead of torch, each group in a layer, as a pull fetches several layers at once. */
static void plan_layers(Plan *plan)
{
    Pins left = plan->lock->sets[PYTHON_STACK].pins;
    size_t count = 0;
    vec_each (layer, plan->lock->catalog->defaults.layers) {
        Pins group = {0}, rest = {0};
        vec_each (pin, left)
            vec_push(matches_any(split(*layer, " "), pin->name) ? &group : &rest, *pin);
        left = rest;
        if (group.len)
            plan_packages(plan, STAGE_STACK, format("A layer for %s", *layer), format("stack-%zu", ++count), group,
                          (Strings){0})
                ->audience = FOR_IMAGES;
    }
}

/* What is built for other makers' GPUs has not been measured, and is given as much as the largest that has. */
static size_t disk_for_framework(const LockedStack *stack, Version cuda)
{
    if (stack->tensorflow)
        return DISK_TENSORFLOW;
    if (!cuda.length && stack->accelerator == ACCELERATOR_CPU)
        return DISK_CPU_TORCH;
    return cuda.part[0] < 13 ? DISK_CUDA_12_TORCH : DISK_CUDA_13_TORCH;
}

static void plan_stack(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    plan_system(plan, STAGE_STACK, SYSTEM_RUNTIME, "The distro's packages");
    Version cuda = {0};
    bool may_adopt =
        stack->torch && build_name_parse(stack->torch_build, &cuda) && stack->toolkit_source == SOURCE_SYSTEM;
    const char *framework = stack->torch ? "torch" : "TensorFlow", *version = stack->torch ?: stack->tensorflow;
    if (may_adopt)
        add_step(plan, STAGE_STACK, "Looking for a torch to adopt",
                 STRINGS("adopt.sh", stack->python, stack->torch, cuda.text));
    plan_conda(plan, STAGE_STACK, CONDA_RUNTIME, format("Python %s from conda-forge", stack->python));

    const char *python = format("%spython%s", sets[CONDA_RUNTIME].pins.len ? "" : "/usr/bin/", stack->python);
    Step *step =
        add_python_step(plan, STAGE_STACK, "The virtual environment", STRINGS("python.sh", python, stack->cc ?: ""));
    add_argument_file(step, requirements("installer.txt", sets[PYTHON_INSTALLER].pins));
    /* Another build of torch must not find this one's CUDA libraries lying about, so it changes this step too. */
    strings_add(&step->command, version, stack->torch_build);

    plan_layers(plan);
    step = plan_packages(plan, STAGE_STACK, format("%s %s and its libraries", framework, version), "stack",
                         sets[PYTHON_STACK].pins, (Strings){0});
    /* A container that has its own torch often has little room for another. */
    step->megabytes = may_adopt ? DISK_CPU_TORCH : disk_for_framework(stack, cuda);
    if (stack->tensorflow)
        add_step(plan, STAGE_STACK, "Showing TensorFlow its CUDA", STRINGS("tensorflow.sh"))->is_offline = true;
}

static void plan_toolchain(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    plan_system(plan, STAGE_TOOLCHAIN, SYSTEM_COMPILER, "The C++ compiler");
    plan_conda(plan, STAGE_TOOLCHAIN, CONDA_TOOLKIT, "g++ and nvcc from conda-forge");
    if (!stack->toolkit) {
        add_step(plan, STAGE_TOOLCHAIN, "g++ on the environment's PATH", STRINGS("compiler.sh", stack->cxx))
            ->is_offline = true;
        return;
    }
    Step *step =
        add_step(plan, STAGE_TOOLCHAIN, format("CUDA toolkit %s", stack->toolkit),
                 STRINGS("toolkit.sh", stack->cxx, stack->toolkit, toolkit_source_names[stack->toolkit_source]));
    vec_push(&step->files, step_program("cuda_home.py"));
    if (stack->toolkit_source == SOURCE_WHEELS) {
        step->megabytes = DISK_TOOLKIT;
        add_argument_file(step, requirements("toolkit.txt", sets[PYTHON_TOOLKIT].pins));
    } else if (stack->toolkit_source == SOURCE_NVIDIA_REPO) {
        step->megabytes = DISK_TOOLKIT;
        add_argument_file(step, downloads("toolkit.txt", sets[SYSTEM_TOOLKIT].pins));
        vec_push(&step->command, home_of(plan, "nvidia"));
    } else if (stack->toolkit_source == SOURCE_SYSTEM) {
        vec_push(&step->files, step_program("nvcc.sh"));
    }
}

/* What the steps make the wheel's name of. */
static Strings wheel_identity(const Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    return STRINGS(wheel_pattern(plan->lock), plan->wheel_key, glibc_of_wheels(stack), stack->march);
}

static void plan_wheel(Plan *plan)
{
    Step *step = add_step(plan, STAGE_WHEEL, "Looking for the compiled ops", STRINGS("wheel.sh", "find"));
    step->audience = FOR_IMAGES;
    plan->wheel = wheel_identity(plan);
    const Artifact *pinned = wheel_pinned(plan->lock);
    if (pinned)
        strings_add(&plan->wheel, pinned->name, pinned->sha256);
    strings_extend(&step->command, plan->wheel);
}

static void skip_given_wheel(Step *step)
{
    Strings command = STRINGS("wheel.sh", "unless");
    strings_extend(&command, step->command);
    step->command = command;
    vec_push(&step->files, step_program("wheel.sh"));
}

static void plan_ops(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    const PinSet *sets = plan->lock->sets;
    const char *title = stack->ops.len ? "Compiling the ops, with DS_BUILD_OPS=1" : "DeepSpeed's wheel, with no ops";
    Step *step = add_step(plan, STAGE_OPS, title, STRINGS("ops.sh"));
    step->megabytes = DISK_OPS;
    add_argument_file(step, requirements("deepspeed.txt", sets[PYTHON_DEEPSPEED].pins));
    add_argument_file(step, requirements("build.txt", sets[PYTHON_BUILD].pins));
    if (plan->wheel_key)
        strings_extend(&step->command, wheel_identity(plan));
    strings_extend(&step->command, builder_options(stack));
    Strings programs = builder_programs();
    vec_each (name, programs)
        vec_push(&step->files, step_program(*name));
}

static void plan_activation(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    Step *step = add_python_step(plan, STAGE_FINAL, "The activation file and the op test",
                                 STRINGS("activate.sh", plan->variable ?: "", plan->value ?: ""));
    step->is_offline = true;
    strings_extend(&step->command, stack->modules);
    Strings modules = embedded_names(OPTEST_FOLDER, ".py");
    vec_each (name, modules)
        vec_push(&step->files,
                 (File){format("%s.py", *name), marked(embedded_text(format(OPTEST_FOLDER "/%s.py", *name)))});
    vec_push(&step->files, step_program("any_user.py"));
    vec_push(&step->files, plan->manifest);
    vec_push(&step->files, travelling_lock(plan->lock));
    File variables = own_variables(plan->lock);
    if (variables.name)
        vec_push(&step->files, variables);
    if (stack->modules.len)
        vec_push(&step->files, step_program("modules.sh"));
}

static void name_hardware(Plan *plan)
{
    const LockedStack *stack = &plan->lock->stack;
    if (stack->torch && stack->gpu_archs.len) {
        plan->variable = plan->lock->catalog->accelerators.at[stack->accelerator].arch_variable;
        plan->value = join(stack->gpu_archs, ";");
    } else if (stack->deepspeed && stack->accelerator == ACCELERATOR_CPU) {
        /* Or on a machine with a GPU, DeepSpeed would ignore the ops. */
        plan->variable = "DS_ACCELERATOR";
        plan->value = "cpu";
    }
}

/* What changes most often comes last, where it costs no compiling. */
Plan plan_make(const Lock *lock, File copied)
{
    Plan plan = {
        .lock = lock,
        .summary = lock_summary(lock),
        .manifest = manifest(lock),
        .copied = copied,
        .wheel_key = wheel_key(lock),
        .library = step_program("lib.sh"),
        .base_files = base_files(lock),
        .host_packages = host_packages(lock),
        /* A machine's own toolkit costs no download, and the ops may load its libraries. */
        .may_skip_toolchain = lock->stack.ops.len && !lock->builds.len && lock->stack.flavor != FLAVOR_DEVEL &&
                              lock->stack.toolkit_source != SOURCE_SYSTEM,
    };
    if (!is_for_linux(&lock->stack))
        return plan;
    name_hardware(&plan);
    plan.host_driver = host_driver(&plan);
    plan_stack(&plan);
    if (plan.wheel_key)
        plan_wheel(&plan);
    if (has_toolchain(lock))
        plan_toolchain(&plan);
    if (lock->stack.deepspeed)
        plan_ops(&plan);
    plan_extension_builds(&plan);
    if (lock->stack.deepspeed)
        add_python_step(&plan, STAGE_FINAL, format("DeepSpeed %s", lock->stack.deepspeed), STRINGS("deepspeed.sh"))
            ->is_offline = true;
    vec_each (step, plan.steps)
        if ((step->stage == STAGE_OPS && plan.wheel_key) || (step->stage == STAGE_TOOLCHAIN && plan.may_skip_toolchain))
            skip_given_wheel(step);
    plan_system(&plan, STAGE_FINAL, SYSTEM_EXTRA, "The recipe's system packages");
    plan_own_packages(&plan);
    plan_activation(&plan);
    plan_own_commands(&plan);
    return plan;
}
