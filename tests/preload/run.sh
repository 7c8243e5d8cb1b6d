#!/bin/sh
# Runs every behaviour case bare and preloaded, each in a process of its own.
#
#   run.sh PROGRAMS LIBRARY [SIMULATOR]
#
# PROGRAMS is the folder that holds `behaviour`. With SIMULATOR, the build's tests/sim folder, the
# cases run on the simulated driver and on the other versions that it poses as; without, on the
# machine's own driver. CASES, an extended regular expression, picks lines such as
# "preloaded zero_and_null". JOBS is how many run at once.
set -u

absolute() {
    printf '%s/%s\n' "$(cd "$(dirname "$1")" && pwd)" "$(basename "$1")"
}

# Prints the verdict and its details in one write, so that parallel cases do not mix.
run_one() {
    way=$1 name=$2
    case $way in
    *-*) driver=$simulator/${way#*-}/.libs ;;
    *) driver=${simulator:+$simulator/.libs} ;;
    esac
    set -- "$name"
    [ "$way" = bare ] || set -- "$name" "$library"
    details=$(LD_LIBRARY_PATH=${driver:+$driver:}${LD_LIBRARY_PATH:-} "$program" "$@" 2>&1)
    case $?:$way in
    0:*) echo "passed  $way $name" ;;
    77:*-*) ;; # the same case has its turn on the current version
    77:*) echo "skipped $way $name: $details" ;;
    *) printf 'FAILED  %s %s\n%s\n' "$way" "$name" "$(printf '%s\n' "$details" | sed 's/^/        /')" ;;
    esac
}

if [ "${1:-}" = --one ]; then
    run_one "$2" "$3"
    exit 0
fi

if [ $# -lt 2 ] || [ $# -gt 3 ]; then
    echo "usage: run.sh PROGRAMS LIBRARY [SIMULATOR]" >&2
    exit 2
fi
for needed in "$1/behaviour" "$2" ${3:+"$3/.libs/libcuda.so.1"}; do
    if [ ! -f "$needed" ]; then
        echo "run.sh: $needed does not exist" >&2
        exit 2
    fi
done
program=$(absolute "$1/behaviour")
library=$(absolute "$2")
simulator=${3:+$(absolute "$3")}
export program library simulator

# A case sees its own settings and no others.
for variable in $(env | sed -n 's/^\(GPUSHIM_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$variable"
done

work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

for way in bare preloaded ${simulator:+preloaded-11.8 preloaded-12.0 preloaded-future}; do
    LD_LIBRARY_PATH=${simulator:+$simulator/.libs:}${LD_LIBRARY_PATH:-} \
        "$program" --list "${way%-*}" >"$work/names" || exit 2
    sed "s/^/$way /" "$work/names" | grep -E "${CASES:-.}" >>"$work/cases"
done

# Each simulated process has a card of its own.
run_group() {
    sed -n "s/ $1\$//p" "$work/cases" | TMPDIR=$work xargs -r -n 2 -P "$2" sh "$0" --one
}
jobs=${JOBS:-8}
{
    run_group shared "$jobs"
    if [ -n "$simulator" ]; then run_group alone "$jobs"; else run_group alone 1; fi
} | tee "$work/verdicts"

passed=$(grep -c '^passed' "$work/verdicts")
failed=$(grep -c '^FAILED' "$work/verdicts")
echo "$passed passed, $failed failed, $(grep -c '^skipped' "$work/verdicts") skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
