#!/bin/bash
# Puts CUDA where TensorFlow looks for it, so that no LD_LIBRARY_PATH is needed. It would go on without the GPU.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
shopt -s nullglob
# Older releases search their own folder, and newer ones only some of NVIDIA's.
folder=$site/tensorflow
[[ ! -d $site/nvidia/cudnn/lib ]] || folder=$site/nvidia/cudnn/lib
for library in "$site"/nvidia/*/lib/lib*.so.* "$prefix"/conda/lib/lib{cuda,cudnn,cublas,cufft,cupti,curand,cusolver,cusparse,nvrtc}*.so.*; do
    [[ -e $folder/${library##*/} ]] || ln --symbolic --force "$library" "$folder"
done

# XLA runs ptxas, and reads libdevice.
nvcc=$site/nvidia/cuda_nvcc
[[ -x $nvcc/bin/ptxas ]] || die "there is no $nvcc/bin/ptxas"
ln --symbolic --relative --force "$nvcc/bin/ptxas" "$VIRTUAL_ENV/bin"
echo "import os; os.environ.setdefault('XLA_FLAGS', '--xla_gpu_cuda_data_dir=$nvcc')" >"$site/xla-cuda.pth"
