# nvcc from NVIDIA's apt repository, and a build of torch from PyTorch's index: the newest that runs on a V100.
name: nvidia-repo
distro: ubuntu-22.04
gpus: [v100]
cuda: "12.6"
toolkit: {source: nvidia-repo}
deepspeed:
  ops: [fused_adam, cpu_adam]
