#!/usr/bin/env bash
# Gives an installed gpushim its main job, in an empty folder and with an empty environment.
#
#     installed.sh EXAMPLE SIMULATOR COMMAND LIBRARY
#
# EXAMPLE is driver_api, and SIMULATOR the folder of its libcuda.so.1. LIBRARY may be a bare name.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/../../scripts/packages.sh"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp "$1" "$scratch/app"
cp "$2/libcuda.so.1" "$scratch"
cd "$scratch"

expect() { # PATTERN COMMAND...
    env -i PATH="$PATH" LD_LIBRARY_PATH="$scratch" "${@:2}" >output 2>&1 ||
        die "${*:2} failed: $(cat output)"
    grep -q "$1" output || die "${*:2} did not print '$1', but: $(cat output)"
}

expect '1,002 requests, 99.7% hits' LD_PRELOAD="$4" ./app
expect ' 0 wrong' "$3" run --require-active -o run.json -- ./app
expect ',1000,.*cudaLaunchKernel' "$3" report run.json --format csv
expect '</html>' "$3" report run.json --format html
say "$3 and $4 work"
