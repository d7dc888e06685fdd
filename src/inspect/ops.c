/* DeepSpeed's ops: each is there, was built for this environment, would load, and has code for the CPUs and GPUs. */
#include "base/json.h"
#include "base/path.h"
#include "inspect/inspect.h"

#define COMPILE_HERE "Compile the ops for this environment: `dsrecipe build`, or bootstrap.sh."

static void doom_ops(const Inspector *inspector, const char *id, const char *what, const char *built, const char *found)
{
    const char *why = format("built for %s %s", what, built);
    add_finding(inspector, (Finding){NULL, id, format("The ops were %s, and %s.", why, found), COMPILE_HERE});
    inspector->inspection->ops_unusable = why;
}

static bool is_in_series(const char *version, const char *series)
{
    return same(version, series) || starts_with(version, format("%s.", series));
}

static bool is_meant_for_cuda(const Environment *environment)
{
    return environment->torch_cuda && (!environment->lock || environment->lock->stack.accelerator == ACCELERATOR_CUDA);
}

static void inspect_origin(const Inspector *inspector)
{
    const Environment *environment = inspector->environment;
    const char *accelerator = environment->built.accelerator, *torch = environment->built.torch,
               *cuda = environment->built.cuda, *tag = environment->built.python_tag;
    if (accelerator && is_meant_for_cuda(environment) && !same(accelerator, "cuda"))
        doom_ops(inspector, "cpu-accelerator-at-build", "the accelerator", accelerator,
                 "on a GPU DeepSpeed will ignore them and compile its own. Without a GPU it must be built with "
                 "DS_ACCELERATOR=cuda");
    if (torch && environment->torch_version && !is_in_series(environment->torch_version, torch))
        doom_ops(inspector, "ops-built-for-other-torch", "torch", torch,
                 format("torch %s is installed", environment->torch_version));
    else if (cuda && !same(cuda, "0.0") && !is_in_series(environment->torch_cuda ?: "", cuda))
        doom_ops(inspector, "ops-built-for-other-torch", "a torch with CUDA", cuda,
                 format("the installed one has %s", environment->torch_cuda ?: "none"));
    if (tag && environment->python && !same(tag, format("cp%s", replaced(environment->python, ".", ""))))
        doom_ops(inspector, "ops-built-for-other-python", "Python", tag, format("this is %s", environment->python));
}

/* One builder lacks a dot in its module's name. */
static bool is_file_of(const char *path, const char *op)
{
    const char *stem = before(path_name(path), ".");
    return same(stem, op) || same(stem, format("%s_op", op)) || same(stem, format("kernels%s", op));
}

typedef struct {
    const char *path;
    const char *march; /* if a loader chooses it for that CPU */
} Build;

typedef VEC(Build) Builds;

/* With a loader, the op's builds are those that the loader lists, whether they are there or not. */
static Builds builds_of(Tree *tree, Strings files, const char *op)
{
    Builds plain = {0}, listed = {0};
    vec_each (path, files) {
        if (!is_file_of(*path, op))
            continue;
        if (ends_with(*path, ".so")) {
            vec_push(&plain, (Build){*path, NULL});
            continue;
        }
        const char *march, *stem = slice(*path, strlen(*path) - strlen(".cpus.json"));
        json_t *flags, *builds = json_object_get(json_loads(tree_text(tree, *path) ?: "", 0, NULL), "builds");
        json_object_foreach (builds, march, flags)
            vec_push(&listed, (Build){format("%s.%s.so", stem, march), march});
    }
    return listed.len ? listed : plain;
}

static void inspect_python_tag(const Inspector *inspector, const char *op, const char *name)
{
    const char *python = inspector->environment->python, *tag = strstr(name, ".cpython-");
    if (tag && python && !same(before(tag + strlen(".cpython-"), "-t"), replaced(python, ".", "")))
        add_finding(inspector, (Finding){op, "ops-built-for-other-python",
                                         format("%s is for another Python than this %s.", name, python), COMPILE_HERE});
}

static void inspect_symbols(const Inspector *inspector, const char *op, const Binary *binary, const Loader *loader)
{
    Strings lacking = {0};
    vec_each (symbol, binary->torch_imports) {
        bool is_found = false;
        vec_each (library, loader->loaded)
            is_found = is_found || binary_exports((*library)->binary, *symbol);
        if (!is_found)
            vec_push(&lacking, *symbol);
    }
    if (lacking.len)
        add_finding(inspector,
                    (Finding){op, "ops-built-for-other-torch",
                              format("It was built for another torch: this one lacks %zu of the symbols that it "
                                     "needs, such as %.100s.",
                                     lacking.len, lacking.at[0]),
                              COMPILE_HERE});
}

static void inspect_cpu(const Inspector *inspector, const char *op, Build build, CpuNeed need)
{
    const Lock *lock = inspector->environment->lock;
    const char *march = build.march;
    if (lock && !(march && same(march, lock->stack.faster_march)))
        march = lock->stack.march;
    const Op *known = catalog_op(inspector->catalog, op);
    bool is_by_design = known && known->march && need.level == cpu_level_of_march(inspector->catalog, known->march);
    if (is_by_design)
        vec_push(&inspector->inspection->notes,
                 format("%s has code for %s of its own, which a newer DeepSpeed runs only on such a CPU.", op,
                        known->march));
    else if (march && need.level > cpu_level_of_march(inspector->catalog, march))
        add_finding(inspector,
                    (Finding){op, "cpu-illegal-instruction",
                              format("%s should run on any %s, and has %s instructions (%s).", path_name(build.path),
                                     march, need.level == CPU_V4 ? "AVX-512" : "newer", need.example),
                              "Compile it again for the recipe's `cpu`, with no -march=native."});
    else if (!march && need.level >= CPU_V4)
        vec_push(&inspector->inspection->notes, format("%s runs only on a CPU with %s.", op, need.example));
}

static bool shares_a_gpu_with_torch(const Inspector *inspector, GpuCodes codes)
{
    for (size_t i = 0; i < inspector->catalog->gpus.len; i++) {
        Version capability = inspector->catalog->gpus.at[i].capability;
        if (gpu_codes_cover(codes, capability, true) && gpu_codes_cover(inspector->torch_code, capability, true))
            return true;
    }
    return !inspector->torch_code.len;
}

static void inspect_gpu_code(const Inspector *inspector, InspectedOp *op, Fatbins fatbins)
{
    const Op *known = catalog_op(inspector->catalog, op->name);
    if (!fatbins.len && known && known->kernels && !inspector->inspection->ops_unusable &&
        is_meant_for_cuda(inspector->environment))
        add_finding(inspector,
                    (Finding){op->name, "cpu-accelerator-at-build",
                              "It has no GPU code at all, as when DeepSpeed finds no nvcc or no GPU as it builds.",
                              COMPILE_HERE});
    vec_each (codes, fatbins) {
        op->gpu_code = op->gpu_code ?: gpu_codes_text(*codes);
        Strings left_out = gpus_left_out(inspector, *codes);
        if (!left_out.len && shares_a_gpu_with_torch(inspector, *codes))
            continue;
        const char *gpus =
            left_out.len ? format("GPUs of %s", join_words(left_out, "or")) : "any GPU that torch runs on";
        add_finding(inspector, (Finding){op->name, "ops-lack-gpu-arch",
                                         format("It has no usable code for %s, only %s.", gpus, gpu_codes_text(*codes)),
                                         "Compile the ops for those GPUs: list them under `gpus`, and build again."});
    }
}

const Binary *inspect_compiled(const Inspector *inspector, const char *owner, const char *path)
{
    const char *name = path_name(path);
    const Binary *binary = tree_binary(inspector->environment->tree, path);
    if (!binary) {
        add_finding(inspector, (Finding){owner, "ops-not-prebuilt", format("%s is missing.", name), REBUILD});
        return NULL;
    }
    if (!binary->damage && binary->machine != inspector->with_torch.machine) {
        add_finding(inspector,
                    (Finding){owner, "ops-built-for-other-machine",
                              format("%s is for another CPU architecture than Python is.", name), COMPILE_HERE});
        return NULL;
    }
    Loader loader = loader_fork(&inspector->with_torch);
    loader_open(&loader, path);
    /* Or torch's own troubles would come up again for each op. */
    if (!inspector->with_torch.problems.len || binary->damage)
        add_load_problems(inspector, owner, &loader);
    if (binary->damage)
        return NULL;
    if (!inspector->inspection->ops_unusable && !loader.problems.len) {
        inspect_python_tag(inspector, owner, name);
        inspect_symbols(inspector, owner, binary, &loader);
    }
    return binary;
}

static void inspect_build(const Inspector *inspector, InspectedOp *op, Build build)
{
    const Binary *binary = inspect_compiled(inspector, op->name, build.path);
    if (!binary)
        return;
    inspect_cpu(inspector, op->name, build, binary->cpu);
    inspect_gpu_code(inspector, op, binary->fatbins);
    op->fatbins = binary->fatbins;
    if (!build.march)
        op->cpu = binary->cpu;
}

static void inspect_op(const Inspector *inspector, Strings files, const char *name)
{
    InspectedOp op = {.name = name};
    Builds builds = builds_of(inspector->environment->tree, files, name);
    if (!builds.len)
        add_finding(inspector, (Finding){name, "ops-not-prebuilt", "Its compiled file is missing.", COMPILE_HERE});
    else if (!strings_have(inspector->environment->built.ops, name))
        add_finding(inspector, (Finding){name, "ops-not-prebuilt",
                                         "DeepSpeed doesn't list it as prebuilt, and would compile it on first use.",
                                         COMPILE_HERE});
    vec_each (build, builds)
        inspect_build(inspector, &op, *build);
    vec_push(&inspector->inspection->ops, op);
}

void inspect_ops(const Inspector *inspector)
{
    const Environment *environment = inspector->environment;
    if (!environment->deepspeed) {
        if (!environment->lock || environment->lock->stack.deepspeed)
            add_finding(inspector,
                        (Finding){NULL, "deepspeed-unusable", format("%s has no DeepSpeed.", environment->executable),
                                  "Install it, or build again."});
        return;
    }
    Strings ops = environment->lock ? environment->lock->stack.ops : environment->built.ops, files = {0},
            paths = ops.len ? tree_walk(environment->tree, environment->deepspeed) : (Strings){0};
    vec_each (path, paths)
        if (ends_with(*path, ".so") || ends_with(*path, ".cpus.json"))
            vec_push(&files, *path);
    if (ops.len && environment->built.ops.len)
        inspect_origin(inspector);
    vec_each (name, ops)
        inspect_op(inspector, files, *name);
}
