/* The steps for what a recipe adds to the stack: extensions, packages, files and commands. */
#include "base/quote.h"
#include "lockfile/wheel.h"
#include "render/pin_files.h"
#include "render/steps.h"

enum { DISK_PER_PACKAGE = 20, DISK_EXTENSION = 2000, TITLE_LENGTH = 60 };

static Strings places_of(const Lock *lock)
{
    return index_options(locked_list(lock, KEY_INDEXES), locked_list(lock, KEY_FIND_LINKS));
}

void plan_extension_builds(Plan *plan)
{
    const Lock *lock = plan->lock;
    vec_each (build, lock->builds) {
        Pins source = {0};
        vec_push(&source, *pins_find(lock->sets[PYTHON_EXTENSIONS].pins, build->name));
        Step *step = add_step(plan, STAGE_EXTENSIONS, format("Compiling %s", build->name), STRINGS("extension.sh"));
        step->megabytes = DISK_EXTENSION;
        add_argument_file(step, requirements_from(format("extension-%s.txt", package_name_normal(build->name)),
                                                  places_of(lock), source));
        add_argument_file(
            step, requirements_from("extension_tools.txt", places_of(lock), lock->sets[PYTHON_EXTENSION_TOOLS].pins));
        strings_add(&step->command, extension_pattern(lock, build), extension_key(lock, build),
                    glibc_of_wheels(&lock->stack), "any");
        if (extension_is_of(lock, build, build->wheel.name))
            strings_add(&step->command, build->wheel.name, build->wheel.sha256);
        strings_add(&step->command, "--megabytes", build->megabytes);
        strings_extend(&step->command, extension_options(build));
        Strings programs = extension_programs();
        strings_add(&programs, "wheel.sh", "git.sh");
        vec_each (name, programs)
            vec_push(&step->files, step_program(*name));
    }
}

static void plan_extensions(Plan *plan)
{
    const Lock *lock = plan->lock;
    Pins all = lock->sets[PYTHON_EXTENSIONS].pins, wheels = {0};
    Strings names = {0}, built = {0};
    vec_each (pin, all) {
        vec_push(&names, pin->name);
        if (extension_build(lock, pin->name))
            vec_push(&built, wheel_stem(pin->name));
        else
            vec_push(&wheels, *pin);
    }
    if (!all.len)
        return;
    Step *step = add_python_step(plan, STAGE_FINAL, join_words(names, "and"), STRINGS("extensions.sh"));
    add_argument_file(step, requirements("extensions.txt", wheels));
    strings_extend(&step->command, built);
}

static void plan_sources(Plan *plan, Pins sources)
{
    const Lock *lock = plan->lock;
    Pins sdists = {0}, repositories = {0};
    vec_each (pin, sources)
        vec_push(pin->commit ? &repositories : &sdists, *pin);
    Step *step = add_python_step(plan, STAGE_FINAL, "The recipe's packages that have no wheel", STRINGS("sources.sh"));
    add_argument_file(step,
                      requirements_from("package_tools.txt", places_of(lock), lock->sets[PYTHON_PACKAGE_TOOLS].pins));
    add_argument_file(step, requirements_from("sdists.txt", places_of(lock), sdists));
    add_argument_file(step, requirements("git.txt", repositories));
    vec_push(&step->files, step_program("git.sh"));
}

/* The whole environment is listed, so a live host also gets back what earlier packages displaced. */
void plan_own_packages(Plan *plan)
{
    const PinSet *sets = plan->lock->sets;
    Pins own = sets[PYTHON_PACKAGES].pins, all = pins_overlay(sets[PYTHON_STACK].pins, own), wheels = {0},
         sources = {0};
    vec_each (pin, all)
        vec_push(pin_is_sdist(pin) ? &sources : &wheels, *pin);
    plan_extensions(plan);
    Step *step = plan_packages(plan, STAGE_FINAL, "The recipe's Python packages", own.len ? "packages" : "stack",
                               wheels, own.len ? places_of(plan->lock) : (Strings){0});
    step->audience = own.len ? FOR_ALL : FOR_LIVE_HOSTS;
    step->megabytes = DISK_PER_PACKAGE * own.len;
    if (sources.len)
        plan_sources(plan, sources);
}

File own_variables(const Lock *lock)
{
    Strings variables = locked_list(lock, KEY_ENV);
    Buffer text = {0};
    vec_each (variable, variables)
        buffer_printf(&text, "export %s=%s\n", quote_shell(before(*variable, "=")),
                      quote_shell(value_after_name(*variable)));
    return variables.len ? (File){"env.sh", marked(buffer_text(&text))} : (File){0};
}

static const char *title_of(const char *command)
{
    const char *line = before(trimmed(command), "\r\n");
    size_t length = strnlen(line, TITLE_LENGTH);
    while ((line[length] & 0xc0) == 0x80) /* within a character */
        length--;
    return format("Running: %s%s", slice(line, length), length < strlen(trimmed(command)) ? " ..." : "");
}

void plan_own_commands(Plan *plan)
{
    if (plan->copied.name) {
        Step *step = add_step(plan, STAGE_FINAL, "The recipe's files", STRINGS("copy.sh"));
        step->is_offline = true;
        add_argument_file(step, plan->copied);
        vec_push(&step->files, step_program("copy_files.py"));
    }
    Strings commands = locked_list(plan->lock, KEY_RUN);
    for (size_t i = 0; i < commands.len; i++)
        add_argument_file(
            add_step(plan, STAGE_FINAL, title_of(commands.at[i]), STRINGS("run.sh")),
            (File){format("run-%zu.sh", i + 1), marked(format("# shellcheck shell=bash\n%s\n", commands.at[i]))});
}
