#!/usr/bin/env bash
# Downloads one of Debian's source packages into the current folder. The deb-src list is derived from this machine's
# own apt sources and is kept apart, so the system's apt state is left alone.
#
# Usage: download_source.sh PACKAGE[=VERSION]
set -euo pipefail

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{sources,lists/partial,cache}
for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
  [[ -f $list ]] || continue
  sed -E -e 's/^Types:.*/Types: deb-src/' -e '/^deb-src /d' -e 's/^deb /deb-src /' "$list" >"$state/sources/${list##*/}"
done
options=(
  -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$state/sources"
  -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)"
)
# A third-party source with no source packages fails here; the next command says whether Debian's worked.
apt-get "${options[@]}" -qq update || true
apt-get "${options[@]}" -qq source --download-only "${1:?}"
