# Every op that can work on the newest stack. `dsrecipe solve` lists the others, with reasons.
name: all-ops
distro: debian-12
base: bootstrap
# Each further kind of GPU adds to the build's time.
gpus: [a100, h100]
deepspeed:
  ops: all
