#include "lockfile/wheel.h"

#include "base/embedded.h"
#include "base/sha256.h"

enum { KEY_DIGITS = 24 };

Strings builder_programs(void)
{
    return STRINGS("build_ops.py", "ops_commands.py", "ops_compile.py", "ops_cpus.py", "ops_headers.py",
                   "ops_loader.py", "ops_machine.py", "ops_merge.py", "ops_ninja.py", "ops_plan.py", "ops_sources.py",
                   "device_query.cu");
}

static const char *cpu_option(const char *march, const char *simd, Strings flags)
{
    return simd ? format("%s:%s:%s", march, simd, join(flags, ",")) : march;
}

Strings builder_options(const LockedStack *stack)
{
    Strings options = stack->toolkit ? STRINGS("--gpu-archs", join(stack->gpu_archs, ";")) : (Strings){0};
    strings_add(&options, "--cpus", cpu_option(stack->march, stack->simd, stack->cpu_flags));
    if (stack->faster_march)
        vec_push(&options, cpu_option(stack->faster_march, stack->faster_simd, stack->faster_cpu_flags));
    if (stack->skip_cuda_check)
        vec_push(&options, "--skip-cuda-check");
    if (stack->stock_build)
        vec_push(&options, "--stock");
    vec_push(&options, "--ops");
    strings_extend(&options, stack->ops);
    return options;
}

/* The rest of the environment is neither included nor linked, and may move without a new wheel. */
static bool is_compiled_against(const Pin *pin)
{
    return same(pin->name, "torch") || same(pin->name, "setuptools") || same(pin->name, "deepspeed-kernels") ||
           (starts_with(pin->name, "nvidia-") && !same(pin->name, "nvidia-ml-py"));
}

static void add_pin(Buffer *inputs, const Pin *pin)
{
    /* `flavor: devel` brings it for ops that are compiled later. Its interface is fixed within a distro. */
    if (starts_with(pin->name, "libaio"))
        return;
    vec_each (file, pin->files)
        buffer_printf(inputs, "%s %s\n", file->name, file->sha256);
}

/* `own` is what the one wheel has and no other: its options, its sets, and the programs that build it. */
static const char *key_of(const Lock *lock, const char *options, Pins own, Strings programs)
{
    static const SetId toolchain[] = {SYSTEM_RUNTIME, SYSTEM_COMPILER, SYSTEM_TOOLKIT,
                                      CONDA_RUNTIME,  CONDA_TOOLKIT,   PYTHON_TOOLKIT};
    const LockedStack *stack = &lock->stack;
    Buffer inputs = {0};
    buffer_printf(&inputs, "%s python %s glibc %s %s %s toolkit %s %s\n%s\n", stack->arch, stack->python, stack->glibc,
                  stack->gcc, stack->cxx, stack->toolkit ?: "none", toolkit_source_names[stack->toolkit_source] ?: "",
                  options);
    for (size_t i = 0; i < COUNT(toolchain); i++)
        vec_each (pin, lock->sets[toolchain[i]].pins)
            add_pin(&inputs, pin);
    vec_each (pin, own)
        add_pin(&inputs, pin);
    vec_each (pin, lock->sets[PYTHON_STACK].pins)
        if (is_compiled_against(pin))
            add_pin(&inputs, pin);
    strings_add(&programs, "toolkit.sh", "cuda_home.py", "lib.sh");
    vec_each (name, programs)
        buffer_add(&inputs, *name);
    return slice(sha256_hex(buffer_text(&inputs)), KEY_DIGITS);
}

const char *wheel_key(const Lock *lock)
{
    if (!lock->stack.ops.len)
        return NULL;
    Strings programs = builder_programs();
    vec_push(&programs, "ops.sh");
    return key_of(lock, join(builder_options(&lock->stack), " "),
                  pins_overlay(lock->sets[PYTHON_BUILD].pins, lock->sets[PYTHON_DEEPSPEED].pins), programs);
}

/* The key is the wheel's build tag, which must start with a digit. */
static const char *pattern_of(const LockedStack *stack, const char *package, const char *version)
{
    const char *abi = format("cp%s", replaced(stack->python, ".", ""));
    return format("%s-%s-1_@-%s-%s-linux_%s.whl", wheel_stem(package), version, abi, abi, stack->arch);
}

const char *wheel_pattern(const LockedStack *stack)
{
    return pattern_of(stack, "deepspeed", stack->deepspeed);
}

const char *glibc_of_wheels(const LockedStack *stack)
{
    return stack->toolkit_source == SOURCE_CONDA ? "any" : stack->glibc;
}

static bool has_key(const char *file_name, const char *pattern, const char *key)
{
    return file_name && key && starts_with(file_name, format("%s%s", before(pattern, "@"), key)) &&
           ends_with(file_name, ".whl") && made_of(file_name, ALNUM "._-");
}

bool wheel_is_of(const Lock *lock, const char *file_name)
{
    return lock->stack.ops.len && has_key(file_name, wheel_pattern(&lock->stack), wheel_key(lock));
}

Strings extension_programs(void)
{
    return STRINGS("build_extension.py", "extension_compiler.py", "ops_machine.py");
}

Strings extension_options(const ExtensionBuild *build)
{
    Strings options = build->gpu_archs.len ? STRINGS("--gpu-archs", join(build->gpu_archs, ";")) : (Strings){0};
    if (build->environment.len)
        vec_push(&options, "--set");
    strings_extend(&options, build->environment);
    return options;
}

static const Pin *source_of(const Lock *lock, const ExtensionBuild *build)
{
    return pins_find(lock->sets[PYTHON_EXTENSIONS].pins, build->name);
}

const char *extension_key(const Lock *lock, const ExtensionBuild *build)
{
    Strings programs = extension_programs();
    vec_push(&programs, "extension.sh");
    return key_of(lock, format("%s %s", pin_hashed(source_of(lock, build)), join(extension_options(build), " ")),
                  lock->sets[PYTHON_EXTENSION_TOOLS].pins, programs);
}

const char *extension_pattern(const Lock *lock, const ExtensionBuild *build)
{
    return pattern_of(&lock->stack, build->name, before(source_of(lock, build)->version, "+-!"));
}

bool extension_is_of(const Lock *lock, const ExtensionBuild *build, const char *file_name)
{
    return has_key(file_name, extension_pattern(lock, build), extension_key(lock, build));
}

bool is_compiled_for(const Lock *lock, const char *file_name)
{
    vec_each (build, lock->builds)
        if (extension_is_of(lock, build, file_name))
            return true;
    return wheel_is_of(lock, file_name);
}

const Artifact *wheel_pinned(const Lock *lock)
{
    return lock->wheel.name && wheel_is_of(lock, lock->wheel.name) ? &lock->wheel : NULL;
}
