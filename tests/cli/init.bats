#!/usr/bin/env bats
# `init --detect` and `init --from`.
load machine

# solves_to JQ
solves_to() {
    dsrecipe solve --json | jq -en "input | $1"
}

@test "--detect pins the environment's versions, and the packages that nothing else brings" {
    package trl 0.19.0 'transformers>=4.51' "pytest; extra == 'test'"
    package transformers 4.53.0
    package pytest 8.4.0
    package nvidia_cublas_cu12 12.8.3.14
    dsrecipe init --detect
    solves_to '.torch == {version: "2.7.1", build: "cu128"} and .deepspeed.version == "0.17.2" and .gpu_archs == ["9.0"]'
    [ "$(grep '^  - ' recipe.yaml | xargs)" = "- pytest==8.4.0 - trl==0.19.0" ]
}

@test "--detect leaves out what is wrong with the environment, and says why" {
    gpu "Tesla V100-SXM2-16GB, 7.0, 570.124.06"
    run -0 dsrecipe init --detect
    says "cuda 12.8 is left out"
    solves_to '.torch == {version: "2.7.1", build: "cu126"}'
}

@test "--from reads every format of nvidia-smi" {
    while read -r report driver archs; do
        rm -f recipe.yaml
        dsrecipe init --from "$REPORTS/$report"
        grep -qx "driver: \"$driver\"" recipe.yaml
        if [[ $archs ]]; then solves_to ".gpu_archs == $archs"; else run -1 grep ^gpus recipe.yaml; fi
    done <<'END'
smi-470.txt 470.57.02
smi-535.txt 535.104.05 ["7.5"]
smi-550.txt 550.135 ["6.1"]
smi-570.txt 570.124.06 ["9.0"]
smi-580.txt 580.95.05 ["12.1"]
smi-590.txt 590.48.01 ["9.0"]
smi-610.txt 610.57.04 ["7.5"]
smi-620.txt 620.70.06 ["12.0"]
smi-version-590.txt 590.48.01
smi-version-610.txt 610.57.04
smi-wsl-555.txt 555.99 ["8.9"]
smi-wsl-621.txt 621.01 ["8.6"]
smi-wsl-cuda-err.txt 546.80 ["8.6"]
smi-query-gpu.csv 590.48.01 ["7.5", "8.9", "9.0"]
proc-version-open.txt 555.58.02
proc-version-proprietary.txt 535.216.03
END
}

@test "--from joins several reports, from a pipe too, and takes nothing from this machine" {
    iconv -t UTF-16 "$REPORTS/smi-620.txt" | dsrecipe init --from - --from "$REPORTS/ds_report-0.17.2.txt"
    solves_to '.torch == {version: "2.7.0", build: "cu128"} and .deepspeed.version == "0.17.2" and .python == "3.12"
        and .gpu_archs == ["12.0"]'
}

@test "--from reads collect_env" {
    dsrecipe init --from - <<'END'
PyTorch version: 2.6.0+cu124
CUDA used to build PyTorch: 12.4
OS: Ubuntu 22.04.4 LTS (x86_64)
GCC version: (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.0
Python version: 3.10.12 (main, Nov  6 2024, 20:22:13) [GCC 11.4.0] (64-bit runtime)
CUDA runtime version: 12.1.105
GPU models and configuration:
GPU 0: NVIDIA A100-SXM4-80GB
GPU 1: NVIDIA A100-SXM4-80GB
Nvidia driver version: 550.90.07
[pip3] open-clip-torch==2.29.0
[pip3] torch==2.6.0
[pip3] torchvision==0.21.0
END
    solves_to '.torch == {version: "2.6.0", build: "cu124"} and .distro == "ubuntu-22.04" and .python == "3.10"
        and .gpu_archs == ["8.0"]'
    grep -qx 'driver: "550.90.07"' recipe.yaml
}

@test "--from reads requirements, and says what it leaves out" {
    mkdir project
    printf '%s\r\n' '#1 training' '--extra-index-url https://localhost/whl/cu126' '-r base.txt' 'deepspeed>=0.16,<0.17  # old' \
        'git+https://me:hunter2@localhost/x.git' "peft; python_version > '3.9'" nvidia-nccl-cu12==2.26.2 >project/requirements.txt
    printf '%s\n' "torch==2.7.1 \\" '    --hash=sha256:00' 'transformers[torch] >= 4.50' >project/base.txt
    run -0 dsrecipe init --from project/requirements.txt
    says 'git+https://****@localhost/x.git is left out'
    solves_to '.torch == {version: "2.7.1", build: "cu126"} and .deepspeed.version == "0.16.9"'
    [ "$(grep '^  - ' recipe.yaml)" = $'  - "transformers[torch] >= 4.50"\n  - "peft; python_version > \'3.9\'"' ]
}

@test "--from frees a package whose pin went with another torch, and passes over other systems' lines" {
    printf '%s\n' 'torch==2.5.1; sys_platform == "linux"' 'torch==2.9.1; sys_platform == "darwin"' torchvision==0.20.1 >pins.txt
    run -0 dsrecipe init --from pins.txt --gpu rtx-5090
    says "torch 2.5.1 is left out"
    run -1 grep ^torch: recipe.yaml
    grep -qx '  - torchvision' recipe.yaml
}

@test "--from refuses what tells it nothing, and writes no recipe" {
    run -2 dsrecipe init --from "$REPORTS/smi-fail-nodriver.txt"
    says "names no GPU, driver, torch or DeepSpeed"
    echo '-r loop.txt' >loop.txt
    run -2 dsrecipe init --from loop.txt
    says "includes itself"
    [ ! -e recipe.yaml ]
}
