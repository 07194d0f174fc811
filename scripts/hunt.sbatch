#!/bin/sh
# One shard of a hunt for each task of a Slurm array. docs/ci.md shows how to merge them.
#
#     sbatch --array=0-15 --cpus-per-task=8 --time=2:00:00 scripts/hunt.sbatch OUT [ARGUMENTS OF HUNT...]
#
# OUT must be on a file system that all the nodes share, and spirv-morph on their PATH.
# Without --seed, the seed is $SEED, or else the array's job id. Without --jobs, there is one for each of a task's CPUs.
#
#SBATCH --job-name=spirv-morph
#SBATCH --array=0-7
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

out=${1:?usage: sbatch hunt.sbatch OUT [ARGUMENTS OF HUNT...]}
task=${SLURM_ARRAY_TASK_ID:?this is a job array, so submit it with sbatch}
shift

seed=--seed=${SEED:-$SLURM_ARRAY_JOB_ID}
jobs=--jobs=${SLURM_CPUS_PER_TASK:-1}
for argument; do
    case $argument in
    --seed | --seed=*) seed= ;;
    --jobs | --jobs=* | -j*) jobs= ;;
    --) break ;;
    esac
done

# Counting up to the highest index keeps the shards apart even if the array has gaps.
spirv-morph hunt --out="$out/shard-$task" --shard "$task/$((SLURM_ARRAY_TASK_MAX + 1))" \
    ${seed:+"$seed"} ${jobs:+"$jobs"} "$@" &
hunt=$!

# The warning that time is nearly up comes to this shell alone.
trap 'kill -s TERM $hunt' USR1
wait $hunt
status=$?
if [ $status -gt 128 ] && [ "$(kill -l $status)" = USR1 ]; then
    wait $hunt
    status=$?
fi

# Findings, which give status 1, are no failure of the job.
[ $status -le 1 ] || exit $status
