ARG BASE=nvidia/cuda:13.0.3-devel-ubuntu24.04
FROM $BASE
RUN apt-get update && apt-get install -y --no-install-recommends g++ python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
RUN pip install --no-cache-dir torch==2.14.1
RUN DS_ACCELERATOR=cuda DS_BUILD_FUSED_ADAM=1 DS_BUILD_CPU_ADAM=1 TORCH_CUDA_ARCH_LIST=8.0 \
    pip install --no-cache-dir --no-build-isolation deepspeed==0.20.3
