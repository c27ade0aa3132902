#!/usr/bin/env bash
# mpi.sh MPI_RESIZE QUERN PHOTOS: two ranks write the bytes of one process, on their own CPUs.
set -euo pipefail
mpi_resize=$(realpath "$1") quern=$(realpath "$2") photos=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 # as in a CI container

two_ranks() {
    mpirun -np 2 --oversubscribe --map-by hwthread --bind-to hwthread:overload-allowed "$@"
}

# Three images split unevenly, and a rank's two are more than it holds at once.
"$quern" resize "$photos"/*.{png,jpg} --height 4000 --width 6000 -o in.npy
"$quern" resize in.npy --height 301 --width 199 -o one_process.npy

# shellcheck disable=SC2016 # for each rank's own shell
two_ranks sh -c 'sed -n "s/^Cpus_allowed_list:\s*//p" /proc/self/status >"given.$OMPI_COMM_WORLD_RANK"
                 exec "$@"' sh "$mpi_resize" in.npy 301 199 two_ranks.npy | sort >report.txt
cmp one_process.npy two_ranks.npy
diff -u - report.txt <<END
rank 0: 1 images, 1 threads on CPUs $(<given.0)
rank 1: 2 images, 1 threads on CPUs $(<given.1)
END

truncate --size -1 in.npy
if two_ranks "$mpi_resize" in.npy 10 10 two_ranks.npy 2>errors.txt; then
    echo "a truncated input was accepted"
    exit 1
fi
grep 'in.npy: is cut short' errors.txt
cmp one_process.npy two_ranks.npy
