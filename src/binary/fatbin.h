/* The GPU code that nvcc embeds in a library. NVIDIA doesn't publish the format; tests hold this against cuobjdump. */
#pragma once

#include "catalog/gpu_code.h"

/* The codes of each CUDA source file. Files that have the same ones as the file before are listed once. */
typedef VEC(GpuCodes) Fatbins;

/* From the bytes of an .nv_fatbin section. False if they are damaged. */
bool fatbins_read(const unsigned char *bytes, size_t size, Fatbins *fatbins);

/* As nvcc names them: sm_90a, compute_120. */
bool gpu_code_parse(const char *name, GpuCode *code);
const char *gpu_codes_text(GpuCodes codes);
