# The machine that `make gpu-kit` packs for, and the ops that the op test has a case for.
gpus: [h100]
python: "3.12"
torch: 2.11.0
cuda: "13.0"
toolkit: {source: system}
deepspeed:
  ops: [fused_adam, cpu_adam]
