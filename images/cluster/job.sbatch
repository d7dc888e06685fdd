#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
#SBATCH --job-name=cluster
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=16
#
# DeepSpeed 0.20.3, torch 2.10.0+cu128, Python 3.11, debian-12, for GPUs 8.0 9.0 and driver 570 or later
#
#   sbatch job.sbatch                                        the op test, on each node
#   sbatch --nodes=4 --time=8:00:00 job.sbatch train.py ...  the test, then that program on every GPU
#
# It runs in what bootstrap.sh has installed; DSRECIPE_PREFIX names another --prefix than the default.
# With DSRECIPE_IMAGE=FILE.sif it runs in that image instead. Neither needs a network.
set -eo pipefail

die() {
    echo "error: $*" >&2
    exit 1
}

[[ ${SLURM_JOB_ID:-} ]] || die "submit this with sbatch"
inside=()
if [[ ${DSRECIPE_IMAGE:-} ]]; then
    [[ -e $DSRECIPE_IMAGE ]] || die "there is no image $DSRECIPE_IMAGE"
    [[ ${1:-} != deepspeed ]] || die "the deepspeed launcher can't reach into an image; leave that word out, for torchrun"
    inside=(apptainer exec --nv "$DSRECIPE_IMAGE")
else
    prefix=${XDG_DATA_HOME:-$HOME/.local/share}/dsrecipe/cluster
    [[ -d $prefix ]] || prefix=/opt/dsrecipe/cluster
    prefix=${DSRECIPE_PREFIX:-$prefix}
    [[ -f $prefix/activate ]] ||
        die "there is no $prefix/activate. Run bootstrap.sh on the login node, or set DSRECIPE_PREFIX"
    # shellcheck source=/dev/null
    source "$prefix/activate"
fi

mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
per_node=4
per_node=${SLURM_GPUS_ON_NODE:-$per_node}
# Jobs that share a node must not share a port.
export MASTER_ADDR=${hosts[0]} MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))
# Some releases of srun don't take this over from sbatch.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# Triton's cache hangs on a home that is on NFS.
export TRITON_CACHE_DIR=${TRITON_CACHE_DIR:-/tmp/triton-$UID}

# For the deepspeed launcher, whose ssh starts with a bare environment. The user's own settings come last, and win.
job=$PWD/job-$SLURM_JOB_ID
mkdir -p "$job"
export DS_ENV_FILE=$job/.deepspeed_env
printf "%s slots=$per_node\n" "${hosts[@]}" >"$job/hostfile"
{
    for variable in PATH LD_LIBRARY_PATH LIBRARY_PATH LD_RUN_PATH CC CXX CUDA_HOME TORCH_CUDA_ARCH_LIST \
        PYTORCH_ROCM_ARCH DS_ACCELERATOR TORCH_EXTENSIONS_DIR TRITON_CACHE_DIR; do
        [[ ! ${!variable:-} ]] || echo "$variable=${!variable}"
    done
    grep -hs = ~/.deepspeed_env .deepspeed_env | sed -E "s/^export +//; s/^([^=]*=)([\"'])(.*)\\2$/\\1\\3/" || true
} | grep -E '^[A-Za-z_][A-Za-z0-9_]*=' >"$DS_ENV_FILE"
mapfile -t settings <"$DS_ENV_FILE"
export "${settings[@]}"

on_each_node() {
    srun --ntasks="${#hosts[@]}" --ntasks-per-node=1 --kill-on-bad-exit "${inside[@]}" "$@"
}

on_each_node dsrecipe-optest --require-gpu
if [[ ${1:-} == deepspeed ]]; then
    deepspeed --hostfile "$job/hostfile" --master_addr "$MASTER_ADDR" --master_port "$MASTER_PORT" "${@:2}"
elif (($#)); then
    [[ $1 != python && $1 != python3 ]] || shift
    on_each_node torchrun --nnodes "${#hosts[@]}" --nproc-per-node "$per_node" --rdzv-id "$SLURM_JOB_ID" \
        --rdzv-backend c10d --rdzv-endpoint "$MASTER_ADDR:$MASTER_PORT" "$@"
fi
