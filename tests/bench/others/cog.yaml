build:
  gpu: true
  cuda: "13.0"
  python_version: "3.11"
  python_requirements: requirements.txt
  run:
    - >-
      DS_ACCELERATOR=cuda DS_BUILD_FUSED_ADAM=1 DS_BUILD_CPU_ADAM=1 TORCH_CUDA_ARCH_LIST=8.0
      pip install --break-system-packages --no-build-isolation deepspeed==0.20.3
