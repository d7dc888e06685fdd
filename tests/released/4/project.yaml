gpus: a100
deepspeed: none
packages: [torch-scatter, six]
env: {NCCL_DEBUG: WARN}
run: python -c "import six"
