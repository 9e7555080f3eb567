#!/bin/bash
# A sweep's tables and page, once its array has ended. By hand:
#
#   sbatch --dependency=afterany:ARRAY_JOB slurm/sweep_report.sbatch CONFIG DIR [--model ID ...]
#
# TRACEFIT_SETUP and TRACEFIT_PYTHON are as in sweep_array.sbatch.
#
#SBATCH --job-name=tracefit-report
#SBATCH --ntasks=1
#SBATCH --time=00:15:00
set -e
eval "${TRACEFIT_SETUP:-}"

exec "${TRACEFIT_PYTHON:-python}" -P -m tracefit sweep report "$1" --output "$2" "${@:3}"
