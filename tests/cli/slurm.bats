#!/usr/bin/env bats
# The Slurm job, against stand-ins for srun and scontrol.
# shellcheck disable=SC2016
load helpers

setup() {
    start_afresh
    export HOME=$PWD SLURM_JOB_ID=123456 SLURM_JOB_NODELIST='n[1-2]' DSRECIPE_PREFIX=$PWD/p
    install -D /dev/stdin p/activate <<<'export CUDA_HOME=/the/cuda'
    stand_in scontrol 'printf "n1\nn2\n"'
    stand_in srun 'echo "srun $* ${NCCL_DEBUG:-}"; exit "${SRUN_STATUS:-0}"'
    JOB=$ROOT/images/cluster/job.sbatch
}

@test "the job asks for the recipe's GPUs, tests each node, and then launches on all" {
    grep -qx '#SBATCH --gres=gpu:4' "$JOB"
    mkdir home
    HOME=$PWD/home
    printf 'A="b c"' >~/.deepspeed_env
    printf '# mine=1\nexport NCCL_DEBUG=INFO\n' >.deepspeed_env
    run -0 bash "$JOB" train.py --lr 1
    [[ ${lines[0]} == "srun --ntasks=2 "*" dsrecipe-optest --require-gpu INFO" ]]
    [[ ${lines[1]} == *" torchrun --nnodes 2 --nproc-per-node 4 "*" n1:23456 train.py --lr 1 INFO" ]]
    [ "$(cat job-123456/hostfile)" = $'n1 slots=4\nn2 slots=4' ]
    grep -qx CUDA_HOME=/the/cuda job-123456/.deepspeed_env
    grep -qx 'A=b c' job-123456/.deepspeed_env
    run -1 grep '#' job-123456/.deepspeed_env
}

@test "nothing is launched where the op test fails, or where nothing is installed" {
    SRUN_STATUS=1 run -1 bash "$JOB" train.py
    [[ $output != *torchrun* ]]
    DSRECIPE_PREFIX=nowhere run -1 bash "$JOB"
    says "Run bootstrap.sh"
}

@test "it can use the deepspeed launcher, or an image" {
    stand_in deepspeed 'echo "deepspeed $* $DS_ENV_FILE"'
    run -0 bash "$JOB" deepspeed train.py
    says "--hostfile $PWD/job-123456/hostfile"
    says "train.py $PWD/job-123456/.deepspeed_env"
    DSRECIPE_IMAGE=a.sif run -1 bash "$JOB"
    touch a.sif
    DSRECIPE_IMAGE=a.sif run -1 bash "$JOB" deepspeed train.py
    DSRECIPE_IMAGE=a.sif run -0 bash "$JOB"
    says "apptainer exec --nv a.sif dsrecipe-optest"
}
