# Grace Hopper, which is Arm. It can be locked and rendered on x86, and is built on Arm.
name: gh200
distro: debian-12
gpus: [gh200]
deepspeed:
  ops: [fused_adam, cpu_adam]
