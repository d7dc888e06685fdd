/* The GPU code that nvcc embeds in a library. NVIDIA doesn't publish the format; tests hold this against cuobjdump. */
#pragma once

#include "base/version.h"

typedef struct {
    int arch;    /* 90 for compute capability 9.0 */
    char suffix; /* 'a' for that GPU alone, 'f' for its family, or 0 */
    bool is_ptx;
} GpuCode;

typedef VEC(GpuCode) GpuCodes;
/* The codes of each CUDA source file. Files that have the same ones as the file before are listed once. */
typedef VEC(GpuCodes) Fatbins;

/* From the bytes of an .nv_fatbin section. False if they are damaged. */
bool fatbins_read(const unsigned char *bytes, size_t size, Fatbins *fatbins);

/* As nvcc names them: sm_90a, compute_120. */
bool gpu_code_parse(const char *name, GpuCode *code);
const char *gpu_codes_text(GpuCodes codes);

bool gpu_codes_cover(GpuCodes codes, Version capability, bool driver_compiles_ptx);
