# Intel's GPUs, with torch's build for them. DeepSpeed is installed, and its ops are not prebuilt.
name: xpu
distro: ubuntu-24.04
gpus: [max-1550]
