# AMD's GPUs, with torch's build for ROCm. DeepSpeed is installed, and its ops are not prebuilt.
name: rocm
distro: ubuntu-24.04
gpus: [mi300x]
