#!/usr/bin/env bash
# Builds the library and the command against glibc 2.28, so that they run on older clusters.
#
#     portable.sh FOLDER [configure options]
#
# The sysroot is $SYSROOT, or else conda-forge's, which is fetched into FOLDER.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/packages.sh
. "$top/scripts/packages.sh"

fetch_sysroot() { # DIR
    local package=sysroot_linux-64
    [ "$(uname -m)" = x86_64 ] || package=sysroot_linux-$(uname -m)
    say "Fetching $package 2.28 from conda-forge into $1"
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$1" --channel conda-forge "$package=2.28"
    else
        fetch_python_package "$1.client" py-rattler==0.28.0
        PYTHONPATH=$1.client python3 -B "$top/scripts/sysroot.py" "$1" "$package=2.28"
    fi
}

mkdir -p "$1"
cd "$1"
shift
sysroot=${SYSROOT:-$PWD/glibc/$(uname -m)-conda-linux-gnu/sysroot}
[ -n "${SYSROOT:-}" ] || [ -d "$sysroot" ] || fetch_sysroot "$PWD/glibc"
[ -f "$sysroot/usr/lib64/libc.so" ] || die "$sysroot is no sysroot: it has no usr/lib64/libc.so"
ln -sfn "$sysroot" sysroot

# The compiler looks in this system's library folder first, unless -B names another. Other
# libraries' headers and archives still come from this system.
[ -f Makefile ] || "$top/configure" --quiet NVCC=no \
    CC="${CC:-cc} --sysroot=$sysroot -B$sysroot/usr/lib64" CPPFLAGS="-idirafter /usr/include" "$@"
"${MAKE:-make}" --silent libgpushim.la bin/gpushim
"$top/scripts/symbols.sh" .libs/libgpushim.so bin/gpushim
