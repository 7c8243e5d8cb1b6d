#!/usr/bin/env bash
# Fails unless each file needs no library but glibc's own, and nothing newer than glibc 2.28.
#
#     symbols.sh FILE...
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/packages.sh"

oldest=GLIBC_2.28
export LC_ALL=C

for file; do
    needs=$(readelf --wide --dynamic --version-info "$file")
    newest=$(sed -n 's/.*Name: \(GLIBC_[^ ]*\) .*/\1/p' <<<"$needs" | sort --version-sort | tail -n 1)
    foreign=$(sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$needs" |
        sed -E '/^(lib(c|m|dl|pthread|rt)\.so|ld-linux)/d' | xargs)
    [ -n "$newest" ] || die "$file names no version of glibc"
    printf '%s\n' "$newest" $oldest | sort --version-sort --check=quiet ||
        die "$file needs $newest, which is newer than $oldest"
    [ -z "$foreign" ] || die "$file needs $foreign"
    say "$file needs only $newest"
done
