#!/bin/bash
# One unit of a sweep for each array task. `tracefit sweep submit` sends this; by hand it is
#
#   tracefit sweep submit CONFIG --output DIR --dry-run     # fetches models and data, and counts the units
#   sbatch --array=0-79 --gres=gpu:1 slurm/sweep_array.sbatch CONFIG DIR [--model ID ...]
#
# TRACEFIT_SETUP   shell commands to run first, such as `module load cuda`
# TRACEFIT_PYTHON  the Python that has tracefit
# TRACEFIT_OFFSET  added to the task's index, for sweeps larger than one array
#
#SBATCH --job-name=tracefit-sweep
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -e
eval "${TRACEFIT_SETUP:-}"

# Where SLURM does not bind a task to its cores, each would use all of the node's.
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-${SLURM_CPUS_ON_NODE:-1}}
unit=$((${TRACEFIT_OFFSET:-0} + ${SLURM_ARRAY_TASK_ID:?submit this with --array}))
# exec lets SLURM's signals reach Python; -P keeps files in this folder from hiding a package.
exec "${TRACEFIT_PYTHON:-python}" -P -m tracefit sweep work "$1" --output "$2" --unit "$unit" "${@:3}"
