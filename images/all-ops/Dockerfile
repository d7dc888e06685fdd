# Rendered by dsrecipe. Edit the recipe, not this file.
# DeepSpeed 0.20.3, torch 2.16.0+cu132, Python 3.11, debian-12, for GPUs 8.0 9.0 and driver 595 or later
#
#   bash base.sh && docker build --platform linux/amd64 --tag dsrecipe-all-ops .
#   docker run --rm --gpus all dsrecipe-all-ops dsrecipe-optest
#
# Two optional secrets reach the steps and no layer:
#   --secret id=ca,src=FILE       the certificate of a private CA
#   --secret id=network,src=FILE  shell lines that export PIP_INDEX_URL, https_proxy and the like

FROM scratch AS stack
ADD base.tar /
COPY steps/lib.sh /opt/dsrecipe/steps/
# The distro's packages
COPY steps/system.sh steps/system.runtime.txt steps/apt.sh steps/drivers.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/system.sh apt system.runtime.txt python3.11-venv python3.11-dev gcc-12 libc6-dev libaio1
# The virtual environment
COPY steps/python.sh steps/installer.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/python.sh /usr/bin/python3.11 /usr/bin/gcc-12 installer.txt 2.16.0 cu132
# torch 2.16.0 and its libraries
COPY steps/packages.sh steps/stack.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/packages.sh stack.txt

FROM stack AS toolchain
# The C++ compiler
COPY steps/system.sh steps/system.compiler.txt steps/apt.sh steps/drivers.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/system.sh apt system.compiler.txt g++-12 libaio-dev
# CUDA toolkit 13.2
COPY steps/toolkit.sh steps/cuda_home.py steps/toolkit.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/toolkit.sh /usr/bin/g++-12 13.2 wheels toolkit.txt

FROM toolchain AS ops
# Compiling the ops, with DS_BUILD_OPS=1
COPY steps/ops.sh steps/deepspeed.txt steps/build.txt steps/build_ops.py /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network \
    bash /opt/dsrecipe/steps/ops.sh deepspeed.txt build.txt --gpu-archs '8.0;9.0' --march x86-64-v3 --simd __AVX256__ --ops async_io cpu_adagrad cpu_adam cpu_lion custom_collective dc fp_quantizer fused_adam fused_glu fused_lamb fused_lion gds inference_core_ops pin_memory quantizer ragged_ops random_ltd reflow_cpu_adam reflow_cpu_lion spatial_inference stochastic_transformer transformer transformer_inference utils

FROM stack AS image
COPY --from=ops /opt/dsrecipe/wheels /opt/dsrecipe/wheels
# DeepSpeed 0.20.3
COPY steps/deepspeed.sh /opt/dsrecipe/steps/
RUN bash /opt/dsrecipe/steps/deepspeed.sh
# The activation file and the op test
COPY steps/activate.sh steps/optest.py steps/manifest.json /opt/dsrecipe/steps/
RUN bash /opt/dsrecipe/steps/activate.sh '8.0;9.0'

ENV VIRTUAL_ENV=/opt/dsrecipe/env \
    PATH=/opt/dsrecipe/env/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    TORCH_CUDA_ARCH_LIST='8.0;9.0' \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LANG=C.UTF-8
CMD ["bash"]
