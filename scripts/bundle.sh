#!/usr/bin/env bash
# Lays out the GPU bundle. `make gpu-bundle` calls it in the build folder.
#
#     bundle.sh FOLDER --lib FILE... --built FILE... --runtimes FILE... --copied FILE...
set -euo pipefail
top=$(dirname "$0")/..
# shellcheck source=scripts/packages.sh
. "$top/scripts/packages.sh"

most_bytes=40000000
bundle=$1
shift

copy() { # FROM TO
    mkdir -p "$(dirname "$bundle/$2")"
    cp -L "$1" "$bundle/$2"
}

# A program named *-debug is there for its line numbers.
copy_stripped() { # FROM TO
    copy "$1" "$2"
    [[ $2 == *-debug ]] || ${STRIP:-strip} "$bundle/$2"
}

# libtool keeps the real library, or the real program behind a wrapper script, in .libs.
copy_built() { # FILE
    local folder name
    folder=$(dirname "$1")
    name=$(basename "$1")
    [[ $name != *.la ]] || name=$(sed -n "s/^dlname='\(.*\)'/\1/p" "$1")
    if [ -f "$folder/.libs/$name" ]; then
        copy_stripped "$folder/.libs/$name" "$folder/$name"
    elif [[ $name == *.fatbin ]]; then
        copy "$1" "$1"
    else
        copy_stripped "$1" "$1"
    fi
}

write_launcher() { # NAME PYTHON-PACKAGE
    cat >"$bundle/$1" <<END
#!/bin/sh
here=\$(dirname "\$(readlink -f "\$0")")
export PYTHONPATH="\$here/tests\${PYTHONPATH:+:\$PYTHONPATH}"
export LD_LIBRARY_PATH="\$here/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
exec "\${PYTHON:-python3}" -B -m $2 "\$@"
END
    chmod +x "$bundle/$1"
}

if [ -e "$bundle" ] && [ ! -d "$bundle/tests/gpu" ] && ! rmdir "$bundle" 2>/dev/null; then
    die "$bundle exists and is not a bundle, so it is left alone"
fi
rm -rf "${bundle:?}"/{bin,lib,examples,runtimes,tests}
mkdir -p "$bundle/tests/gpu"

for argument; do
    case $argument in
    --*) kind=$argument ;;
    *) case $kind in
        --lib) copy "$argument" "lib/${argument##*/}" ;;
        --built) copy_built "$argument" ;;
        --runtimes) copy "$argument" "runtimes/${argument##*/}" ;;
        --copied) copy "$top/$argument" "$argument" ;;
        esac ;;
    esac
done
write_launcher run gpu
write_launcher bench bench
write_launcher chart bench.chart

bytes=$(du -sb "$bundle" | cut -f1)
[ "$bytes" -lt $most_bytes ] || die "$bundle takes $bytes bytes, and the limit is $most_bytes"
[ -e "$bundle/examples/vector_add" ] || say "There is no nvcc, so the .cu programs are left out."
say "$bundle is ready ($((bytes / 1000000)) MB). On a GPU node with Python 3.8 or later," \
    "start its ./run or ./bench."
