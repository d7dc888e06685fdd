gpus: [a100]
driver: 580.65.06
deepspeed: {ops: [fused_adam, cpu_adam]}
base: bootstrap
