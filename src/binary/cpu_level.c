#include "binary/cpu_level.h"

#include <Zydis/Zydis.h>

#include "base/text.h"

/* Zydis 4 renamed these, and brought this macro. Ubuntu 22.04 has 3.2. */
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
#define decode(decoder, ...) ZydisDecoderDecodeInstruction(decoder, NULL, __VA_ARGS__)
#else
#define decode ZydisDecoderDecodeBuffer
#define ZYDIS_STACK_WIDTH_64 ZYDIS_ADDRESS_WIDTH_64
#endif

static CpuLevel level_of(const ZydisDecodedInstruction *instruction)
{
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return CPU_BASELINE;
    switch (instruction->meta.isa_ext) {
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
    case ZYDIS_ISA_EXT_BMI1:
    case ZYDIS_ISA_EXT_BMI2:
    case ZYDIS_ISA_EXT_F16C:
    case ZYDIS_ISA_EXT_FMA:
        return CPU_V3;
    default:
        break;
    }
    static const char *const v4_sets[] = {"AVX512F_", "AVX512BW_", "AVX512CD_", "AVX512DQ_"};
    for (size_t i = 0; i < COUNT(v4_sets); i++)
        if (starts_with(ZydisISASetGetString(instruction->meta.isa_set), v4_sets[i]))
            return CPU_V4;
    return CPU_BEYOND;
}

/* A linear sweep is sound here: gcc keeps no data among x86-64 instructions. */
void cpu_need_of_x86(const unsigned char *code, size_t size, CpuNeed *need)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t at = 0; at < size;) {
        ZydisDecodedInstruction instruction;
        if (!ZYAN_SUCCESS(decode(&decoder, code + at, size - at, &instruction))) {
            at++;
            continue;
        }
        at += instruction.length;
        CpuLevel level = level_of(&instruction);
        if (level > need->level)
            *need = (CpuNeed){level, format("%s, of %s", ZydisMnemonicGetString(instruction.mnemonic),
                                            ZydisISASetGetString(instruction.meta.isa_set))};
    }
}

void cpu_need_of_arm(const unsigned char *code, size_t size, CpuNeed *need)
{
    /* Bits 28 to 25 of an instruction give its group. */
    enum { GROUP_BITS = 0x1e, SVE_GROUP = 0x04 };
    for (size_t top_byte = 3; top_byte < size; top_byte += 4)
        if ((code[top_byte] & GROUP_BITS) == SVE_GROUP)
            *need = (CpuNeed){CPU_BEYOND, "SVE"};
}

CpuLevel cpu_level_of_march(const Catalog *catalog, const char *march)
{
    vec_each (arch, catalog->arches)
        vec_each (cpu, arch->cpus)
            if (cpu->simd && (same(cpu->march, march) || same(cpu->march_before_gcc_11, march)))
                return same(cpu->simd, "__AVX512__") ? CPU_V4 : same(cpu->simd, "__AVX256__") ? CPU_V3 : CPU_BASELINE;
    return CPU_BEYOND;
}
