# DeepSpeed's ops. What keeps one from working is in limits.yaml.
#   deepspeed  the releases that have it
#   on_cpu     those that have it for the CPU accelerator; `only_on_cpu` says that the CUDA accelerator lacks it
#   with       ops that it loads, in the releases that have them
#   kernels    whether it has CUDA kernels of its own
#   march      the CPU level of code that its source asks for by itself, whatever it is compiled for
#   libaio     whether it links the distro's libaio
#   requires   Python packages whose libraries it loads
#   headers    Python packages whose headers it is compiled against

async_io: {on_cpu: ">=0.15.3", libaio: true, with: [pin_memory], source: &builders op_builder/ in each sdist}
cpu_adagrad: {on_cpu: ">=0.19.8", source: *builders}
cpu_adam: {on_cpu: ">=0.14", source: *builders}
cpu_lion: {on_cpu: ">=0.19.8", source: *builders}
custom_collective: {kernels: true, deepspeed: ">=0.20", source: *builders}
cutlass_ops: {requires: &kernels [deepspeed-kernels==0.0.1.dev1698255861], source: *builders}
dc: {deepspeed: ">=0.16.6", source: *builders}
deepspeed_ccl_comm: {on_cpu: ">=0.14", only_on_cpu: true, source: *builders}
deepspeed_shm_comm: {on_cpu: ">=0.14.2", only_on_cpu: true, march: x86-64-v4, source: *builders}
evoformer_attn: {kernels: true, headers: [nvidia-cutlass==4.2.0.0], source: *builders}
fp_quantizer: {kernels: true, deepspeed: ">=0.14.1", source: *builders}
fused_adam: {on_cpu: ">=0.14", kernels: true, source: *builders}
fused_glu: {kernels: true, deepspeed: ">=0.20", source: *builders}
fused_lamb: {kernels: true, source: *builders}
fused_lion: {kernels: true, source: *builders}
gds: {deepspeed: ">=0.15", libaio: true, with: [pin_memory], source: *builders}
inference_core_ops: {kernels: true, source: *builders}
pin_memory: {on_cpu: ">=0.19.5", deepspeed: ">=0.19.5", source: *builders}
quantizer: {kernels: true, source: *builders}
ragged_device_ops: {kernels: true, requires: *kernels, source: *builders}
ragged_ops: {source: *builders}
random_ltd: {kernels: true, source: *builders}
reflow_cpu_adam: {on_cpu: ">=0.20", deepspeed: ">=0.20", source: *builders}
reflow_cpu_lion: {on_cpu: ">=0.20", deepspeed: ">=0.20", source: *builders}
sparse_attn: {deepspeed: "<=0.19.6", source: *builders}
spatial_inference: {kernels: true, source: *builders}
stochastic_transformer: {kernels: true, source: *builders}
transformer: {kernels: true, source: *builders}
transformer_inference: {kernels: true, source: *builders}
utils: {deepspeed: ">=0.17.1", source: *builders}
