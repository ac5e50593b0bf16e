#!/usr/bin/env bash
# Cross-builds the LLVM libraries that prof.exe links, from Debian's source package, and prints their prefix.
# The result is kept under CACHE_DIR, keyed by the LLVM version, the compiler and the flags below.
#
# Usage: build_windows_llvm.sh CACHE_DIR
set -euo pipefail

readonly cache=${1:?usage: build_windows_llvm.sh CACHE_DIR}
scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
readonly native=/usr/lib/llvm-19
readonly triple=x86_64-w64-mingw32

# DebugInfo, Object, Demangle and the X86 disassembler, with all that they depend on.
readonly libraries=(
  AsmParser BinaryFormat BitReader BitstreamReader CodeGenTypes Core DebugInfoBTF DebugInfoCodeView DebugInfoDWARF
  DebugInfoMSF DebugInfoPDB Demangle IRReader MC MCDisassembler MCParser Object Remarks Support TargetParser TextAPI
  X86Desc X86Disassembler X86Info
)
readonly flags=(
  -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=x86_64 -DCMAKE_FIND_ROOT_PATH="/usr/$triple"
  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY
  -DCMAKE_C_COMPILER="$triple-gcc-posix" -DCMAKE_CXX_COMPILER="$triple-g++-posix"
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
  -DLLVM_HOST_TRIPLE=x86_64-w64-windows-gnu -DLLVM_TARGETS_TO_BUILD=X86
  -DLLVM_TABLEGEN="$native/bin/llvm-tblgen" -DLLVM_NATIVE_TOOL_DIR="$native/bin"
  -DLLVM_INCLUDE_{TESTS,TOOLS,UTILS,BENCHMARKS,EXAMPLES,DOCS,RUNTIMES}"=OFF"
  -DLLVM_ENABLE_{LIBXML2,DIA_SDK,ZSTD,LIBEDIT,BINDINGS,WARNINGS}"=OFF"
  -DLLVM_ENABLE_ZLIB=FORCE_ON -DZLIB_LIBRARY="/usr/$triple/lib/libz.a"
  -DLLVM_DISTRIBUTION_COMPONENTS="cmake-exports;llvm-headers$(printf ';LLVM%s' "${libraries[@]}")"
)

build() {
  echo "Cross-building LLVM for Windows into $prefix. This is done once, and takes five to ten minutes on two cores."
  local work=$prefix.work
  rm -rf "$work" "$prefix"
  mkdir -p "$work/source"
  cd "$work"
  "$scripts/download_source.sh" llvm-toolchain-19
  tar -xf llvm-toolchain-19_*.orig.tar.xz -C source --strip-components=1 --wildcards --no-wildcards-match-slash \
    --exclude='*/llvm/test' '*/llvm' '*/cmake' '*/third-party'
  cmake -S source/llvm -B build -G Ninja -Wno-dev --log-level=WARNING "${flags[@]}" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_PROJECT_LLVM_INCLUDE="$scripts/llvm_unity_build.cmake"
  cmake --build build --parallel "$(nproc)" --target install-distribution | grep -v '^-- Installing'
  cp source/llvm/LICENSE.TXT "$prefix/"
  touch "$prefix/complete"
  cd /
  rm -rf "$work"
}

key=$({ "$triple-g++-posix" --version; printf '%s\n' "${flags[@]}"; } | sha256sum | cut -c1-12)
prefix=$cache/llvm-$("$native/bin/llvm-config" --version)-mingw-$key
mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9
[[ -f $prefix/complete ]] || build >&2
echo "$prefix"
