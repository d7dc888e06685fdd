#include "lock/wheel.h"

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

const char *wheel_key(const Lock *lock)
{
    static const SetId whole_sets[] = {SYSTEM_RUNTIME, SYSTEM_COMPILER, SYSTEM_TOOLKIT, CONDA_RUNTIME,
                                       CONDA_TOOLKIT,  PYTHON_TOOLKIT,  PYTHON_BUILD,   PYTHON_DEEPSPEED};
    const LockedStack *stack = &lock->stack;
    if (!stack->ops.len)
        return NULL;
    Buffer inputs = {0};
    buffer_printf(&inputs, "%s python %s glibc %s %s %s toolkit %s %s\n%s\n", stack->arch, stack->python, stack->glibc,
                  stack->gcc, stack->cxx, stack->toolkit ?: "none", stack->toolkit_source ?: "",
                  join(builder_options(stack), " "));
    for (size_t i = 0; i < COUNT(whole_sets); i++)
        vec_each (pin, lock->sets[whole_sets[i]].pins)
            add_pin(&inputs, pin);
    vec_each (pin, lock->sets[PYTHON_STACK].pins)
        if (is_compiled_against(pin))
            add_pin(&inputs, pin);
    Strings programs = builder_programs();
    strings_add(&programs, "ops.sh", "toolkit.sh", "cuda_home.py", "lib.sh");
    vec_each (name, programs)
        buffer_add(&inputs, embedded_text(format("templates/steps/%s", *name)));
    return slice(sha256_hex(buffer_text(&inputs)), KEY_DIGITS);
}

/* The key is the wheel's build tag, which must start with a digit. */
const char *wheel_pattern(const LockedStack *stack)
{
    const char *abi = format("cp%s", replaced(stack->python, ".", ""));
    return format("deepspeed-%s-1_@-%s-%s-linux_%s.whl", stack->deepspeed, abi, abi, stack->arch);
}

bool wheel_is_of(const Lock *lock, const char *file_name)
{
    const char *key = wheel_key(lock);
    return key && starts_with(file_name, format("%s%s", before(wheel_pattern(&lock->stack), "@"), key)) &&
           ends_with(file_name, ".whl") && made_of(file_name, ALNUM "._-");
}

const Artifact *wheel_pinned(const Lock *lock)
{
    return lock->wheel.name && wheel_is_of(lock, lock->wheel.name) ? &lock->wheel : NULL;
}
