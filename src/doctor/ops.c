/* What `check`'s inspection finds, and the prebuilt ops against this machine's own GPUs and CPU. */
#include "base/file.h"
#include "base/path.h"
#include "doctor/doctor.h"

static void adopt_findings(Diagnosis *diagnosis)
{
    const Environment *environment = &diagnosis->python.environment;
    bool has_libraries = folder_exists(path_join(environment->torch, "lib"));
    if (!has_libraries)
        vec_push(&diagnosis->notes, "torch has no lib folder, so its libraries were not looked at.");
    vec_each (finding, diagnosis->inspection.findings) {
        const char *sentence = finding->op ? format("%s: %s", finding->op, finding->cause) : finding->cause;
        if (!lore_cause(diagnosis->knowledge.lore, finding->id)) {
            vec_push(&diagnosis->notes, sentence);
        } else if (has_libraries || !same(finding->id, "library-missing")) {
            report(diagnosis, finding->id, "%s", sentence);
        }
    }
}

static void examine_gpu_code(Diagnosis *diagnosis, const InspectedOp *op, const Gpu *gpu)
{
    bool driver_compiles_ptx = !known(&diagnosis->knowledge, "driver_lacks_cuda");
    vec_each (codes, op->fatbins)
        if (!gpu_codes_cover(*codes, gpu->capability, driver_compiles_ptx))
            report_with(diagnosis, "ops-lack-gpu-arch", card_readings(gpu),
                        format("%s has no usable code for compute capability %s, only %s.", op->name,
                               gpu->capability.text, gpu_codes_text(*codes)));
}

/* Beyond v4 the extensions are too many to tell apart here. */
static bool cpu_lacks(CpuLevel level)
{
#ifdef __x86_64__
    return (level >= CPU_V3 && !__builtin_cpu_supports("avx")) ||
           (level >= CPU_V4 && !__builtin_cpu_supports("avx512f"));
#else
    (void)level;
    return false;
#endif
}

void examine_ops(Diagnosis *diagnosis)
{
    if (!diagnosis->python.environment.torch)
        return;
    adopt_findings(diagnosis);
    vec_each (op, diagnosis->inspection.ops) {
        vec_each (card, diagnosis->smi.cards)
            if (card->gpu)
                examine_gpu_code(diagnosis, op, card->gpu);
        if (cpu_lacks(op->cpu.level))
            report(diagnosis, "cpu-illegal-instruction", "%s uses %s, which this CPU lacks.", op->name,
                   op->cpu.example);
    }
}
