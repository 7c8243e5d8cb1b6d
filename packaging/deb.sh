#!/usr/bin/env bash
# Builds a Debian package in the current folder. `make deb` calls it with a fresh copy of the source.
#
#     deb.sh SOURCE VERSION [configure options]
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/../scripts/packages.sh"

command -v dpkg-shlibdeps >/dev/null || die "dpkg-shlibdeps is missing (Debian: dpkg-dev)"
version=$2
architecture=$(dpkg --print-architecture)
package=$PWD/gpushim_${version}_$architecture.deb
cd "$1"
shift 2
root=$PWD/debian/gpushim
doc=$root/usr/share/doc/gpushim
# A package must give an address. Names under .invalid are reserved, and reach nobody.
maintainer="${DEBFULLNAME:-The gpushim authors} <${DEBEMAIL:-nobody@gpushim.invalid}>"
umask 022

stage() { # [configure options]
    eval "$(DEB_BUILD_MAINT_OPTIONS=hardening=+bindnow dpkg-buildflags --export=sh)"
    ./configure --quiet --prefix=/usr --libdir="/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)" "$@"
    "${MAKE:-make}" --silent install DESTDIR="$root" >/dev/null
    [ -x "$root/usr/bin/gpushim" ] || die "the package needs the command, and so libjansson-dev"
    strip --strip-unneeded --remove-section=.comment "$root/usr/bin/gpushim" "$root"/usr/lib/*/libgpushim.so
    chmod a-x "$root"/usr/lib/*/libgpushim.so
    gzip -9n "$root"/usr/share/man/man?/*
}

add_debian_documents() {
    mv "$doc"/{LICENSE,copyright}
    ln -s copyright "$doc/LICENSE"
    gzip -9n >"$doc/changelog.gz" <<END
gpushim ($version) unstable; urgency=medium

  * Version $version, which README.md and the docs folder describe.

 -- $maintainer  $(date --utc --rfc-email --date="@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
    install -D -m 644 /dev/stdin "$root/usr/share/lintian/overrides/gpushim" <<END
# The library is preloaded by the name libgpushim.so, and nothing links to it.
gpushim: no-symbols-control-file *
gpushim: package-name-doesnt-match-sonames libgpushim
gpushim: shared-library-lacks-version *
END
}

describe() {
    local depends
    echo 'Source: gpushim' >debian/control # dpkg-shlibdeps does not start without one
    mkdir "$root/DEBIAN"
    depends=$(dpkg-shlibdeps -O "$root/usr/bin/gpushim" "$root"/usr/lib/*/libgpushim.so)
    cat >"$root/DEBIAN/control" <<END
Package: gpushim
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: libdw1
Section: devel
Priority: optional
Description: memory pool and latency profile for unmodified CUDA programs
 Preloaded, libgpushim.so serves cudaMalloc, cudaFree and cudaMallocAsync from
 a stream-ordered pool, can serialize kernel launches, and prints a histogram
 of each CUDA call at exit. The gpushim command runs programs with it, and
 compares and merges its reports.
END
    echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
}

stage "$@"
add_debian_documents
describe
dpkg-deb --root-owner-group -Zxz --build "$root" "$package" >/dev/null
say "Built $package"
