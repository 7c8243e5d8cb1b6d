#!/usr/bin/env bash
# Runs an example with the pool off and on. `make demo` calls it in the build folder, with the
# name of the best example that can be built there.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/packages.sh"

example=$1
library=$PWD/.libs/libgpushim.so
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# The loader splits LD_PRELOAD at blanks and colons, and has no way to quote them.
[[ $library != *[\ :]* ]] || die "LD_PRELOAD cannot name a path with a blank or colon: $library"

# The summary goes through a file, which has no width.
{ width=$(stty size 2>/dev/null <&3) || width=; } 3<&1
export COLUMNS=${COLUMNS:-${width#* }}

run_example() { # off|on
    echo
    say "${driver_path:-}GPUSHIM_POOL=$1 LD_PRELOAD=$library $PWD/$example"
    GPUSHIM_POOL=$1 LD_PRELOAD=$library "$example" >"$scratch/$1.out" 2>"$scratch/$1.err" ||
        die "$example failed: $(cat "$scratch/$1.out" "$scratch/$1.err")"
    cat "$scratch/$1.out" "$scratch/$1.err"
}

loop_time() { # off|on
    sed -n 's/^loop time: \(.*\) ms$/\1/p' "$scratch/$1.err"
}

if examples/driver_api >/dev/null 2>"$scratch/why"; then
    simulated=false
    say "Found a CUDA driver. Building $example"
    "${MAKE:-make}" --silent "$example"
else
    simulated=true
    example=examples/driver_api
    export LD_LIBRARY_PATH=$PWD/tests/sim/.libs
    driver_path="LD_LIBRARY_PATH=$LD_LIBRARY_PATH "
    say "No usable GPU: $(sed 's/.*shared libraries: //;q' "$scratch/why")"
    say "Running on the SIMULATED driver: the counts are real, the times are not a GPU's."
fi

run_example off
run_example on
echo
cmp -s "$scratch/off.out" "$scratch/on.out" || die "the two runs gave different results"
say "Same result both times: $(cat "$scratch/on.out")"
if $simulated || grep -q "Simulated device" "$scratch/on.err"; then
    say "That was the simulated driver, so compare the driver calls saved, and not the times."
else
    awk -v off="$(loop_time off)" -v on="$(loop_time on)" 'BEGIN {
        printf "==> Loop time: %.1f ms with the pool off, %.1f ms with it on (%.1fx)\n",
            off, on, off / on }'
fi
