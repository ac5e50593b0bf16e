#!/usr/bin/env bash
# Makes the archive that the LGPL requires beside the portable tarball: see relinking.txt.
#
# Usage: pack_sources.sh TARBALL     from the checkout's root
set -euo pipefail

archive=$(realpath "${1:?}" | sed 's/-linux-x86_64\.tar\.gz$/-sources.tar.gz/')
name=$(basename "$archive" .tar.gz)
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/$name"/{prof,elfutils}
git ls-files -z | xargs -0 cp --parents --target-directory "$scratch/$name/prof"
cp cmake/relinking.txt "$scratch/$name/"
cd "$scratch/$name/elfutils"
"$checkout/cmake/download_source.sh" "elfutils=$(dpkg-query -W -f '${source:Version}' libdw-dev)"
tar -czf "$archive" -C "$scratch" "$name"
