#!/usr/bin/env bash
# Makes a Wine that runs 32-bit programs too, and prints the folder that has its `wine`, `wine64` and
# `wineserver`.
#
# Installing wine32:i386 would add a foreign architecture to the system. Wine finds its parts relative to its own
# files, so Debian's i386 packages are unpacked beside a copy of the installed Wine's Unix half instead. They need only
# libc6-i386.
#
# Usage: unpack_wine32.sh CACHE
set -euo pipefail

version=$(dpkg-query -W -f '${Version}' libwine:amd64)
readonly version root=${1:?}/wine32-${version//[^0-9a-z.]/-}

download() {
  local options=(
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)"
    -o APT::Architectures::=amd64 -o APT::Architectures::=i386
  )
  mkdir -p lists/partial cache
  # A third-party source with no i386 packages fails here; the next command says whether Debian's worked.
  apt-get "${options[@]}" -qq update || true
  apt-get "${options[@]}" -qq download "wine32:i386=$version" "libwine:i386=$version"
}

unpack() {
  local package installed=/usr/lib/x86_64-linux-gnu/wine
  local wide=tree/usr/lib/x86_64-linux-gnu/wine narrow=tree/usr/lib/i386-linux-gnu/wine
  for package in ./*.deb; do dpkg-deb --extract "$package" tree; done
  rm -rf tree/usr/share "$narrow/x86_64-windows"
  mkdir -p "$wide" tree/usr/share
  ln -s /usr/share/wine tree/usr/share/wine
  cp /usr/lib/wine/{wine64,wineserver64} tree/usr/lib/wine/
  cp -r "$installed/x86_64-unix" "$wide/"
  # The installed package has made this file, as the i386 one would on being configured.
  cp "$installed"/i386-windows/zlib1.dll "$narrow/i386-windows/"
  ln -s "$installed/x86_64-windows" "$wide/"
  ln -s "$installed/x86_64-windows" "$narrow/"
  ln -s ../../i386-linux-gnu/wine/i386-windows "$wide/"
  ln -sf wineserver64 tree/usr/lib/wine/wineserver
}

if [[ ! -d $root ]]; then
  echo "dev: unpacking Debian's 32-bit Wine" >&2
  mkdir -p "$1"
  work=$(mktemp -d "$root.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  download >&2
  unpack >&2
  mv --no-target-directory tree "$root"
fi
echo "$root/usr/lib/wine"
