#!/bin/bash
# Runs a sweep whose cells end in `verify`, and compares each result with that of an earlier run:
#   sbatch jobs/regression.slurm jobs/regression.yaml NEW_FOLDER [PREVIOUS_FOLDER]
#
#SBATCH --job-name=otis-regression
#SBATCH --ntasks=4
#SBATCH --time=1:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

file=${1:?name a sweep file} new=${2:?name a folder for the results} previous=${3-}

# The sweep would skip what an earlier build has left there, and so test nothing.
if [[ -e $new && ${SLURM_RESTART_COUNT:-0} == 0 ]]; then
    echo "$new exists; name a new folder" >&2
    exit 2
fi
"${OTIS_JOBS:-jobs}/run.slurm" sweep "$file" -o "$new"
status=$?
if [[ -z $previous ]] || ((status != 0 && status != 3)); then
    exit "$status"
fi

for old in "$previous"/*.h5; do
    [[ ${old##*/} == *.old-* ]] && continue
    "${OTIS:-build/otis}" compare "$old" "$new/${old##*/}" --atol 1e-12 || status=1
done
exit "$status"
