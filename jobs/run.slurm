#!/bin/bash
# One long run, which requeues itself shortly before its time is up and then resumes:
#   sbatch jobs/run.slurm pairwise NCI1 --metric fgw -o nci1.h5
#
# USR1 goes to the ranks and not to this shell. They write their checkpoint and exit with 75.
#SBATCH --job-name=otis
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# Since Slurm 22.05, srun does not inherit --cpus-per-task. With KillOnBadExit, the first 75 could
# have the other ranks killed, and srun would report that instead.
srun --mpi=pmix --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 \
    "${OTIS:-build/otis}" "$@"
status=$?

# One task of an array has the number of the whole array, so name the task in full.
job=$SLURM_JOB_ID
[[ -v SLURM_ARRAY_TASK_ID ]] && job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# scancel also stops otis with a checkpoint, but then the job is no longer running.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${OTIS_RESTARTS:-20})) &&
    [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
    scontrol requeue "$job"
fi
exit "$status"
