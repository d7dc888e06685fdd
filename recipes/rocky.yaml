# An RPM distro. almalinux-9 and amazonlinux-2023 work alike.
name: rocky
distro: rocky-9
gpus: [a100, h100]
deepspeed:
  ops: [fused_adam, cpu_adam]
