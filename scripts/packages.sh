# shellcheck shell=bash
# Sourced by bootstrap and .ci/run. Each need_* call notes a Debian package if what it provides
# is missing, and install_needed installs all that were noted.

needed=()

say() {
    printf '==> %s\n' "$*"
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

need_command() { # COMMAND PACKAGE
    command -v "$1" >/dev/null || needed+=("$2")
}

need_header() { # HEADER PACKAGE
    # shellcheck disable=SC2086 # CC and CPPFLAGS are lists of words
    echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1 || needed+=("$2")
}

need_python_module() { # MODULE PACKAGE
    python3 -c "import $1" 2>/dev/null || needed+=("$2")
}

install_needed() {
    [ ${#needed[@]} -gt 0 ] || return 0
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    command -v apt-get >/dev/null ||
        die "there is no apt here. Install your system's equivalent of these Debian packages," \
            "then run this again: ${needed[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null ||
            die "packages are missing, and there is no sudo. As root: apt-get install ${needed[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    say "Installing with apt: ${needed[*]}"
    # One unreachable source fails the update, yet the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${needed[@]}" >/dev/null ||
        die "apt could not install: ${needed[*]}"
    needed=()
}

# Puts NVIDIA's headers in DIR/include, from the packages that NVIDIA publishes on PyPI. Only the
# runtime's are needed to build; the tests of GPUSHIM_KERNELS use the others.
fetch_cuda_headers() { # DIR 12|13
    local dir=$1 package=nvidia-cuda-runtime==13.0.96 header
    local others=(nvidia-cuda-crt==13.0.88 nvidia-cuda-cupti==13.0.85 nvidia-nvtx==13.0.85)
    [ "$2" = 13 ] || package=nvidia-cuda-runtime-cu12==12.0.146 others=()
    [ ! -f "$dir/include/cuda.h" ] || return 0
    need_python_module pip python3-pip
    install_needed
    say "Fetching NVIDIA's headers ($package, from PyPI) into $dir"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
        --no-deps --upgrade --target "$dir/package" "$package" "${others[@]}" ||
        die "could not fetch $package. With a CUDA Toolkit at hand, add --with-cuda=DIR"
    header=$(find "$dir/package" -path '*/include/cuda.h')
    mv "${header%/*}" "$dir/include"
    rm -r "$dir/package"
}
