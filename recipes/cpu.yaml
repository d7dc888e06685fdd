# No GPU: torch's build for CPUs, and the ops of DeepSpeed's CPU accelerator.
name: cpu
accelerator: cpu
# Where PyTorch's index is out of reach, this takes PyPI's build of torch, which runs on CPUs too.
# cuda: "13.2"
