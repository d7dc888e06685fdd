# Rendered by dsrecipe. Edit the recipe, not this file.
# DeepSpeed 0.20.3, torch 2.16.0+cu132, Python 3.11, debian-12, for GPUs 8.0 9.0 10.0 12.0 and driver 595 or later
#
#   bash base.sh && docker build --platform linux/amd64 --tag dsrecipe-quickstart .
#   docker run --rm --gpus all dsrecipe-quickstart dsrecipe-optest
#
# Two optional secrets reach the steps and no layer:
#   --secret id=ca,src=FILE       the certificate of a private CA
#   --secret id=network,src=FILE  shell lines that export PIP_INDEX_URL, https_proxy and the like
#
# Nothing is compiled if the wheel of `dsrecipe build --wheel` is in wheels/, or under --build-arg DSRECIPE_WHEELS=URL.
# Nothing is downloaded where artifacts/ has the files of `dsrecipe bundle`.
# With --timestamp 315532800 --identity-label=false, podman and buildah give the same digest each time.
# So does Docker, with --build-arg SOURCE_DATE_EPOCH=315532800 --provenance=false and the output option rewrite-timestamp=true.

FROM scratch AS stack
ADD base.tar /
COPY --chmod=755 steps/lib.sh /opt/dsrecipe/steps/
# The distro's packages
COPY --chmod=755 steps/system.sh steps/system.runtime.txt steps/apt.sh steps/apt_sources.sh steps/system.runtime.snapshots.txt steps/drivers.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/system.sh apt system.runtime.txt python3.11-venv python3.11-dev gcc-12 libc6-dev
# The virtual environment
COPY --chmod=755 steps/python.sh steps/bytecode.py steps/installer.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/python.sh /usr/bin/python3.11 /usr/bin/gcc-12 installer.txt 2.16.0 cu132
# A layer for nvidia-cudnn*
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack-1.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack-1.txt
# A layer for nvidia-cublas* nvidia-nccl*
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack-2.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack-2.txt
# A layer for nvidia-cufft* nvidia-cusolver* nvidia-cusparse*
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack-3.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack-3.txt
# A layer for nvidia-*
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack-4.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack-4.txt
# A layer for triton
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack-5.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack-5.txt
# torch 2.16.0 and its libraries
COPY --chmod=755 steps/packages.sh steps/bytecode.py steps/stack.txt /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/packages.sh stack.txt

FROM stack AS wheel
ARG DSRECIPE_WHEELS
COPY wheels /opt/dsrecipe/offered
# Looking for the compiled ops
COPY --chmod=755 steps/wheel.sh /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/wheel.sh find deepspeed-0.20.3-1_@-cp311-cp311-linux_x86_64.whl 78ab9382046c6950495140ee 2.36 x86-64-v3

FROM stack AS toolchain
COPY --from=wheel /opt/dsrecipe/wheels /opt/dsrecipe/wheels
# The C++ compiler
COPY --chmod=755 steps/system.sh steps/system.compiler.txt steps/apt.sh steps/apt_sources.sh steps/system.compiler.snapshots.txt steps/drivers.txt steps/wheel.sh /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/wheel.sh unless system.sh apt system.compiler.txt g++-12
# CUDA toolkit 13.2
COPY --chmod=755 steps/toolkit.sh steps/cuda_home.py steps/toolkit.txt steps/wheel.sh /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/wheel.sh unless toolkit.sh /usr/bin/g++-12 13.2 wheels toolkit.txt

FROM toolchain AS ops
# Compiling the ops, with DS_BUILD_OPS=1
COPY --chmod=755 steps/ops.sh steps/deepspeed.txt steps/build.txt steps/build_ops.py steps/ops_commands.py steps/ops_compile.py steps/ops_cpus.py steps/ops_headers.py steps/ops_loader.py steps/ops_machine.py steps/ops_merge.py steps/ops_ninja.py steps/ops_plan.py steps/ops_sources.py steps/device_query.cu steps/wheel.sh /opt/dsrecipe/steps/
RUN --mount=type=secret,id=ca --mount=type=secret,id=network --mount=type=bind,source=artifacts,target=/run/artifacts \
    bash /opt/dsrecipe/steps/wheel.sh unless ops.sh deepspeed.txt build.txt deepspeed-0.20.3-1_@-cp311-cp311-linux_x86_64.whl 78ab9382046c6950495140ee 2.36 x86-64-v3 --gpu-archs '8.0;9.0;10.0;12.0' --cpus x86-64-v3:__AVX256__:avx2,bmi2,f16c,fma x86-64-v4:__AVX512__:avx512f,avx512bw,avx512cd,avx512dq,avx512vl --ops cpu_adam fused_adam

FROM stack AS image
COPY --from=ops /opt/dsrecipe/wheels /opt/dsrecipe/wheels
# DeepSpeed 0.20.3
COPY --chmod=755 steps/deepspeed.sh steps/bytecode.py /opt/dsrecipe/steps/
RUN bash /opt/dsrecipe/steps/deepspeed.sh
# The activation file and the op test
COPY --chmod=755 steps/activate.sh steps/bytecode.py steps/optest.py steps/optest_device.py steps/optest_extensions.py steps/optest_isolate.py steps/optest_jobs.py steps/optest_kernels.py steps/optest_machine.py steps/optest_memory.py steps/optest_ops.py steps/optest_optimizers.py steps/optest_rank.py steps/optest_report.py steps/optest_tensorflow.py steps/optest_trial.py steps/optest_triton.py steps/any_user.py steps/manifest.json steps/recipe.lock /opt/dsrecipe/steps/
RUN bash /opt/dsrecipe/steps/activate.sh TORCH_CUDA_ARCH_LIST '8.0;9.0;10.0;12.0'

ENV VIRTUAL_ENV=/opt/dsrecipe/env \
    PATH=/opt/dsrecipe/env/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    TORCH_CUDA_ARCH_LIST='8.0;9.0;10.0;12.0' \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_REQUIRE_CUDA='driver>=580' \
    LANG=C.UTF-8
LABEL \
    dsrecipe.torch=2.16.0+cu132 \
    dsrecipe.deepspeed=0.20.3 \
    dsrecipe.gpus='8.0 9.0 10.0 12.0' \
    org.opencontainers.image.title=quickstart \
    org.opencontainers.image.version=0.20.3 \
    org.opencontainers.image.description='DeepSpeed 0.20.3, torch 2.16.0+cu132, Python 3.11, debian-12, for GPUs 8.0 9.0 10.0 12.0 and driver 595 or later'
CMD ["bash"]
