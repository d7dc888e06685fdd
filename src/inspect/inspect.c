#include "inspect/inspect.h"

#include "base/arena.h"
#include "base/json.h"

void add_finding(const Inspector *inspector, Finding finding)
{
    vec_each (known, inspector->inspection->findings)
        if (same(known->op, finding.op) && same(known->id, finding.id) &&
            (finding.op || same(known->cause, finding.cause)))
            return;
    vec_push(&inspector->inspection->findings, finding);
}

void add_load_problems(const Inspector *inspector, const char *op, const Loader *loader)
{
    vec_each (problem, loader->problems) {
        Finding finding = {op, "file-damaged", problem->cause, REBUILD};
        if (problem->fault == LOAD_MISSING) {
            finding.id = "library-missing";
            finding.fix = format("Install the package that has %s, or build the environment again.", problem->library);
        } else if (problem->fault == LOAD_TOO_OLD) {
            finding.id = starts_with(problem->library, "libstdc++") ? "libstdcxx-too-old" : "library-too-old";
            finding.fix = "Take the old library off the library path, or compile on the distro that will run it.";
        }
        add_finding(inspector, finding);
    }
}

/* A driver that is older than the toolkit runs its cubins, and refuses its PTX. */
static bool driver_compiles_ptx(const Lock *lock)
{
    enum { OLDEST_BRANCH = 100 }; /* below it, the recipe gives nvidia-smi's CUDA version */
    Version given, needed;
    if (!version_parse(json_text_at(lock->recipe, "driver") ?: "", &given))
        return true;
    bool is_known = given.part[0] < OLDEST_BRANCH ? build_name_parse(lock->stack.torch_build, &needed)
                                                  : version_parse(lock->stack.driver ?: "", &needed);
    return !is_known || !version_less(given, needed);
}

Strings gpus_left_out(const Inspector *inspector, GpuCodes codes)
{
    const Lock *lock = inspector->environment->lock;
    Strings left_out = {0}, gpus = lock ? lock->stack.gpu_archs : (Strings){0};
    Version capability;
    vec_each (gpu, gpus)
        if (version_parse(*gpu, &capability) && !gpu_codes_cover(codes, capability, driver_compiles_ptx(lock)))
            vec_push(&left_out, *gpu);
    return left_out;
}

Inspection inspect(const Subject *subject, const Catalog *catalog, bool is_host)
{
    Inspection inspection = {0};
    Environment *environment = arena_new(Environment);
    Inspector inspector = {.environment = environment, .catalog = catalog, .inspection = &inspection};
    Error err;
    if (!environment_read(subject, environment, &err)) {
        add_finding(&inspector,
                    (Finding){NULL, "python-missing", err.message, "Put the environment on PATH with ENV."});
        return inspection;
    }
    inspection.torch = environment->torch_version;
    inspection.deepspeed = environment->deepspeed_version;
    if (environment->lock_error)
        add_finding(&inspector, (Finding){NULL, "lock-unreadable", environment->lock_error,
                                          "Use the dsrecipe that built it, or build it again."});
    else if (!environment->lock && environment->torch)
        vec_push(&inspection.notes, "It carries no lock, so it is held to what its own torch and DeepSpeed claim.");

    bool has_tensorflow = environment->lock && environment->lock->stack.tensorflow;
    inspector.with_torch = loader_start(environment);
    if (!has_tensorflow)
        inspect_torch(&inspector);
    inspect_driver(&inspector, is_host);
    if (environment->torch && !has_tensorflow)
        inspect_ops(&inspector);
    if (environment->torch && environment->lock)
        inspect_extensions(&inspector);
    if (environment->lock)
        inspect_packages(&inspector);
    inspection.environment = environment;
    inspection.with_torch = inspector.with_torch;
    inspection.torch_code = inspector.torch_code;
    return inspection;
}
