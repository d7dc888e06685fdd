# Windows itself, with torch's CUDA build; `pip install torch` would ignore the GPU. For DeepSpeed, use WSL2.
name: windows
distro: windows
gpus: [rtx-4090]
