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

@test "--from reads piped requirements, and says what it leaves out" {
    printf '%s\r\n' '#1 training' '--extra-index-url https://localhost/whl/cu126' '-r base.txt' 'deepspeed>=0.16,<0.17  # old' \
        'git+https://me:hunter2@localhost/x.git' torch==2.7.1 'transformers[torch] >= 4.50' "peft; python_version > '3.9'" \
        nvidia-nccl-cu12==2.26.2 'what is this' >lines
    run -0 dsrecipe init --from - <lines
    says 'git+https://****@localhost/x.git is left out'
    says '-r base.txt is left out'
    says 'not understood, and is left out: what is this'
    solves_to '.torch == {version: "2.7.1", build: "cu126"} and .deepspeed.version == "0.16.9"'
    [ "$(grep '^  - ' recipe.yaml)" = $'  - "transformers[torch] >= 4.50"\n  - "peft; python_version > \'3.9\'"' ]
}

@test "--from keeps the packages of pip list, beside a report in the same paste" {
    cat "$REPORTS/smi-570.txt" - >both <<'END'
Package          Version     Editable project location
---------------- ----------- -------------------------
deepspeed        0.17.2
mine             0.1         /home/me/mine
nvidia-nccl-cu12 2.26.2
peft             0.15.2
pip              25.1
torch            2.7.1+cu126
torchvision      0.22.1+cu126
END
    run -0 dsrecipe init --from both
    says "mine @ /home/me/mine is left out"
    says "left out: 2 of the packages"
    [ "$(grep '^  - ' recipe.yaml | xargs)" = "- peft==0.15.2 - torchvision==0.22.1" ]
    solves_to '.torch == {version: "2.7.1", build: "cu126"} and .deepspeed.version == "0.17.2" and .gpu_archs == ["9.0"]'
}

@test "--from takes no folder of the user's for a package of the index" {
    printf '%s\n' 'six @ file:///croot/six_1644875935023/work' 'mine @ file:///home/me/work/mine' >frozen
    echo '[{"name": "peft", "version": "0.15.2"}, {"name": "x", "version": "1", "editable_project_location": "/x"}]' >json
    echo 'trl  0.19.0  /venv/lib/python3.11/site-packages  pip' >verbose
    run -0 dsrecipe init --from frozen --from json --from verbose
    says "mine @ file:///home/me/work/mine is left out"
    says "x @ /x is left out"
    [ "$(grep '^  - ' recipe.yaml | xargs)" = "- six - peft==0.15.2 - trl==0.19.0" ]
}

@test "--from keeps the packages of conda list, in both of its forms" {
    cat >table <<'END'
# packages in environment at /opt/conda/envs/train:
#
# Name                    Version                   Build  Channel
_libgcc_mutex             0.1                        main
aria2                     1.37.0               hbc8128a_2    conda-forge
einops                    0.8.0                    pypi_0    pypi
libpng                    1.6.39               h5eee18b_0
python                    3.10.14              h955ad1f_1
pytorch                   2.5.1           py3.10_cuda12.1_cudnn9.1.0_0    pytorch
scipy                     1.13.1          py310h93e2701_0    conda-forge
END
    awk '!/^#/ { print $1 "=" $2 "=" $3 }' table >exported
    for list in table exported; do
        rm -f recipe.yaml
        run -0 dsrecipe init --from "$list" --gpu a100
        says "those that it needs: libpng"
        [[ $(grep '^  - ' recipe.yaml | xargs) == "- einops==0.8.0 - aria2"*" - scipy=1.13.1" ]]
        solves_to '.torch == {version: "2.5.1", build: "cu121"} and .python == "3.10"'
    done
}

@test "--from keeps the packages of accelerate env" {
    run -0 dsrecipe init --from - <<'END'
Copy-and-paste the text below in your GitHub issue

- `Accelerate` version: 1.2.1
- Platform: Linux-5.15.0-1048-aws-x86_64-with-glibc2.31
- Python version: 3.11.9
- Numpy version: 1.26.4
- PyTorch version (GPU?): 2.5.1+cu124 (True)
- System RAM: 1999.99 GB
- GPU type: NVIDIA H100 80GB HBM3
- `Accelerate` default config:
	- deepspeed_config: {'zero_stage': 3}
END
    says "accelerate's settings are not taken"
    [ "$(grep '^  - ' recipe.yaml | xargs)" = "- accelerate==1.2.1 - numpy==1.26.4" ]
    solves_to '.torch == {version: "2.5.1", build: "cu124"} and .python == "3.11" and .gpu_archs == ["9.0"]'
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

@test "--from finds the one pin at fault in a long list" {
    { seq 1900 | sed 's/.*/p&==1.0/' && printf '%s\n' torchvision==0.20.1 torch==2.7.1; } >frozen
    run -0 dsrecipe init --from frozen
    says "torchvision stays"
    [ "$(grep -c '^  - ' recipe.yaml)" = 1901 ]
}
