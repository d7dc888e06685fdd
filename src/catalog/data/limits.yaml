# Combinations that don't work, though nothing declares it. A limit applies where all of
# `when` holds (ranges of torch, cuda, deepspeed, toolkit, python and gpu) and, if given, `arch`.
# It then rules out the whole stack, or else
#   ops          only these ops, or
#   constraints  only other versions of these packages.
# In `because`, {torch} and its like stand for the values at hand.

nvcc-13-gets-cxx17:
  when: {deepspeed: "<=0.19.6", torch: ">=2.13", toolkit: ">=13"}
  ops: &nvcc_standard_ops
    [inference_core_ops, quantizer, ragged_ops, random_ltd, spatial_inference, stochastic_transformer,
     transformer, transformer_inference]
  because: DeepSpeed {deepspeed} gives nvcc {toolkit} -std=c++17, and torch {torch} needs C++20; 0.19.7 mends it
  source: op_builder/builder.py (nvcc_args); DeepSpeed PR 8422

early-nvcc-12-gets-cxx17:
  when: {deepspeed: "<0.20", torch: ">=2.13", toolkit: "<12.5"}
  ops: *nvcc_standard_ops
  because: DeepSpeed {deepspeed} gives nvcc before 12.5 -std=c++17, and torch {torch} needs C++20
  source: op_builder/builder.py (nvcc_args)

sparse-attention:
  ops: [sparse_attn]
  because: it works only with torch 1 and triton 1.0
  source: op_builder/sparse_attn.py

deepspeed-kernels:
  ops: [cutlass_ops, ragged_device_ops]
  because: it links the prebuilt deepspeed-kernels package of 2023, which dsrecipe does not lock
  source: op_builder/inference_cutlass_builder.py and ragged_ops.py

cutlass:
  ops: [evoformer_attn]
  because: it needs CUTLASS's headers, which dsrecipe does not lock
  source: op_builder/evoformer_attn.py

fp-quantizer-triton:
  when: {deepspeed: "<=0.19.6", torch: ">=2.7"}
  ops: [fp_quantizer]
  because: DeepSpeed {deepspeed} builds it only beside triton 2.3 to 3.2, and torch {torch} brings a later one
  source: op_builder/fp_quantizer.py

ampere-kernels:
  when: {gpu: "<8.0"}
  ops: [fp_quantizer, fused_glu]
  because: its kernels need compute capability 8.0, and {gpu} is older
  source: op_builder/fp_quantizer.py and fused_glu.py

reflow-needs-avx:
  arch: aarch64
  ops: [reflow_cpu_adam, reflow_cpu_lion]
  because: it is written for x86 CPUs with AVX2
  source: op_builder/cpu/reflow.py
