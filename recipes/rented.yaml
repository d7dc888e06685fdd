# A rented Ubuntu container. Save images/rented/bootstrap.sh, and run it on every new instance.
# Give the oldest driver that you would rent, as nvidia-smi shows it.
name: rented
distro: ubuntu-24.04
gpus: [a100, h100, rtx-4090, rtx-5090]
driver: 580
deepspeed:
  ops: [fused_adam, cpu_adam]
# For `bootstrap.sh --jupyter`.
packages: [ipykernel]
