# Packages that compile against torch. These are built as extensions wherever a recipe names them.
#   gpus         the capabilities that it is written for. A GPU takes the nearest below it of its own generation.
#                Without this key, it is compiled for the very GPUs of the stack
#   environment  for its setup.py. Most of these would otherwise download a wheel that no lock knows of
#   requires     what its setup.py needs and does not declare
#   megabytes    of memory for one compiler, where that is more than defaults.yaml allows

flash-attn:
  gpus: [8.0, 9.0, 10.0, 11.0, 12.0]
  environment: [FLASH_ATTENTION_FORCE_BUILD=TRUE]
  requires: [packaging, psutil]
  megabytes: 6500
  source: setup.py of 2.8.3.post2; its compilers' peak, in docs/performance.md

causal-conv1d:
  environment: [CAUSAL_CONV1D_FORCE_BUILD=TRUE]
  requires: [packaging]
  source: setup.py of 1.7.0

mamba-ssm:
  environment: [MAMBA_FORCE_BUILD=TRUE]
  requires: [packaging]
  source: state-spaces/mamba, setup.py

torch-scatter: {source: setup.py of 2.1.2}
torch-sparse: {source: "rusty1s/pytorch_sparse, setup.py"}
torch-cluster: {source: "rusty1s/pytorch_cluster, setup.py"}
