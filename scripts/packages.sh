# shellcheck shell=bash
# Sourced by the other scripts. Each need_* call notes a Debian package if what it provides is
# missing, and install_needed installs all that were noted. A fetch_* call fills only its own folder.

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

# Unpacks another processor's packages, without their dependencies. apt keeps its lists apart and
# runs none of its hooks, so the system never hears of that architecture.
fetch_debian_packages() { # DIR ARCHITECTURE PACKAGE...
    local dir=$1 architecture=$2 scratch=$1.new package
    shift 2
    [ ! -f "$dir/fetched" ] || [ "$(cat "$dir/fetched")" != "$*" ] || return 0
    say "Fetching for $architecture with apt into $dir: $*"
    rm -rf "$dir" "$scratch"
    mkdir -p "$scratch"/{lists/partial,root}
    cat >"$scratch/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$architecture";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Dir::Cache "$scratch";
Dir::State::lists "$scratch/lists";
Dir::State::status "/dev/null";
END
    apt-get -qq -c "$scratch/apt.conf" update || true
    (cd "$scratch" && apt-get -qq -c apt.conf download "$@") || die "apt could not fetch: $*"
    for package in "$scratch"/*.deb; do
        dpkg-deb --extract "$package" "$scratch/root"
    done
    echo "$*" >"$scratch/root/fetched"
    mv "$scratch/root" "$dir"
    rm -r "$scratch"
}

fetch_python_package() { # DIR PACKAGE...
    need_python_module pip python3-pip
    install_needed
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
        --no-deps --upgrade --target "$@"
}

# Puts the include and lib folders of NVIDIA's runtime package, from PyPI, in DIR. Only it is needed
# to build; the tests of GPUSHIM_KERNELS use the others' headers.
fetch_cuda_runtime() { # DIR 11.8|12.0|12.9|13.0|13.5
    local dir=$1 package header others=()
    case $2 in
    11.8) package=nvidia-cuda-runtime-cu11==11.8.89 ;;
    12.0) package=nvidia-cuda-runtime-cu12==12.0.146 ;;
    12.9) package=nvidia-cuda-runtime-cu12==12.9.79 ;;
    13.0)
        package=nvidia-cuda-runtime==13.0.96
        others=(nvidia-cuda-crt==13.0.88 nvidia-cuda-cupti==13.0.85 nvidia-nvtx==13.0.85)
        ;;
    13.5) package=nvidia-cuda-runtime==13.5.76 ;;
    esac
    [ ! -f "$dir/include/cuda.h" ] || return 0
    say "Fetching $package from PyPI into $dir"
    fetch_python_package "$dir/package" "$package" "${others[@]}" ||
        die "could not fetch $package. For the headers alone, --with-cuda=DIR will do instead"
    header=$(find "$dir/package" -path '*/include/cuda.h')
    mv "${header%/*/*}"/{lib,include} "$dir"
    rm -r "$dir/package"
}
