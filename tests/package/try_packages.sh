#!/usr/bin/env bash
# Unpacks each package outside the checkout, and records and reports with it. So too for `cmake --install`.
#
# Usage: try_packages.sh PACKAGES_DIR     from the checkout's root, with Wine ready
set -euo pipefail

packages=$(realpath "${1:?}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install build/linux --prefix "$scratch/installed" >/dev/null
busy=(-O2 -g -I. tests/workloads/{busy,plugin}.cpp)
x86_64-w64-mingw32-g++-posix "${busy[@]}" -static -o "$scratch/busy.exe"
g++ "${busy[@]}" -o "$scratch/busy"
cd "$scratch"
dpkg-deb --extract "$packages"/*.deb deb
tar xf "$packages"/prof-*-linux-x86_64.tar.gz
unzip -q "$packages"/*.zip

# try TARGET PROF...
try() {
  "${@:2}" record -- "$1" 2>log || { cat log >&2; return 1; }
  "${@:2}" report >report.txt
  grep -q dsp::six report.txt
  echo "package: ${*: -1} records and reports" >&2
}

for prefix in installed deb/usr prof-*-linux-x86_64; do
  try ./busy "$prefix/bin/prof"
  ls "$prefix"/share/{man/man1/prof.1,bash-completion/completions/prof,zsh/vendor-completions/_prof} >/dev/null
  ls "$prefix"/share/doc/prof/{README.md,docs/guides.md,licences/{LLVM.txt,elfutils.txt,common/LGPL-3}} >/dev/null
done

# The tarball's prof needs nothing but glibc 2.28, and comes with what the LGPL asks for.
objdump --private-headers prof-*-linux-x86_64/bin/prof >needs.txt
if grep -E 'NEEDED|R(UN)?PATH' needs.txt | grep -vE ' (lib(c|m|dl|rt|pthread)|ld-linux-x86-64)\.so'; then exit 1; fi
[[ $({ grep -o 'GLIBC_[0-9.]*' needs.txt && echo GLIBC_2.28; } | sort --version-sort | tail -n1) == GLIBC_2.28 ]]
ls prof-*-linux-x86_64/share/doc/prof/licences/{relinking.txt,common/GPL-3} >/dev/null
tar tf "$packages"/prof-*-sources.tar.gz --wildcards '*/prof/CMakeLists.txt' '*/elfutils/*.orig.tar.bz2' >/dev/null

try busy.exe wine prof-*-windows-x86_64/prof.exe
ls prof-*-windows-x86_64/{README.md,licences/{LLVM,MinGW-w64,GCC,zlib}.txt} >/dev/null
