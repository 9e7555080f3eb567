#!/bin/bash
# One training run over several nodes, with the options of `tracefit train`:
#
#   sbatch --nodes=2 --gres=gpu:4 slurm/multi_node_fit.sbatch --data cm1-subset --fold 1/4 --output DIR
#
# DIR must be on a file system that every node sees. A requeued job resumes from its last checkpoint.
# Each node starts one process for each GPU, or TRACEFIT_PROCESSES_PER_NODE.
# TRACEFIT_SETUP and TRACEFIT_PYTHON are as in sweep_array.sbatch.
#
#SBATCH --job-name=tracefit-fit
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -e
eval "${TRACEFIT_SETUP:-}"

python=${TRACEFIT_PYTHON:-python}
script=$("$python" -P -c 'from tracedata.support.storage import bundled; print(bundled("train") / "fine_tune.py")')
first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
address=$(scontrol show node "$first_node" | grep -oP 'NodeAddr=\K\S+')
per_node=${TRACEFIT_PROCESSES_PER_NODE:-${SLURM_GPUS_ON_NODE:-1}}
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1} # srun does not inherit it from sbatch

# The single quotes leave SLURM_NODEID for each node's own shell to fill in.
exec srun --kill-on-bad-exit bash -c 'exec "$0" -P -m accelerate.commands.launch --machine_rank "$SLURM_NODEID" "$@"' \
    "$python" --multi_gpu --num_machines "$SLURM_JOB_NUM_NODES" --num_processes $((SLURM_JOB_NUM_NODES * per_node)) \
    --main_process_ip "$address" --main_process_port $((20000 + SLURM_JOB_ID % 10000)) "$script" "$@"
