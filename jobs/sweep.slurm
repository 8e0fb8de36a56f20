#!/bin/bash
# A sweep as a job array. Each task takes a shard of the cells, and requeues itself if need be:
#   sbatch --array=0-7 jobs/sweep.slurm grid.yaml
#
#SBATCH --job-name=otis-sweep
#SBATCH --array=0-3
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# With gaps in the indices, the shards would leave cells out.
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "--array must be one range, such as 0-7" >&2
    exit 2
fi
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$SLURM_ARRAY_TASK_COUNT
exec "${OTIS_JOBS:-jobs}/run.slurm" sweep "$@" --shard "$shard"
