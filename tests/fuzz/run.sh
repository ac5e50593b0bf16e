#!/usr/bin/env bash
# Runs each fuzzer for a while. Its corpus grows in CORPUS_DIR, and what it finds is left in build/fuzz/findings.
#
# Usage: run.sh CORPUS_DIR JOBS SECONDS [NAME...]     from the checkout's root, with the fuzzers and workloads built
set -euo pipefail

export corpus=${1:?} seconds=${3:?}
readonly jobs=${2:?}
shift 3
(($# > 0)) || mapfile -t names < <(basename -s .cpp tests/fuzz/*.cpp)
(($# == 0)) || names=("$@")

mkdir -p "$corpus"/{recording,unwind_data,name_lists,jit_files,symbol_paths,source_text,portable_pdb,frame_data,event_names}
mkdir -p build/fuzz/findings
cp tests/fixtures/*.data "$corpus/recording/"
cp build/linux/workloads/{libhidden.so,pe/{frames_*_O2,handwritten,hidden_msvc}.dll} "$corpus/unwind_data/"
for file in build/linux/workloads/32/{libframes_O2.so,pe/frames_{mingw_O2,msvc_no_pdb}.dll}; do
  cp "$file" "$corpus/unwind_data/32-${file##*/}"
done
cp build/linux/workloads/32/pe/frames_msvc_O2.pdb "$corpus/frame_data/"
printf '1000 20 ns::f<int>(char) const\n1010 8 JS:*g a.js:1\n' >"$corpus/jit_files/map"
(cd "$corpus/jit_files" && "$OLDPWD/build/linux/workloads/small_jit" dump >/dev/null)
printf 'ffff1000 T read\nffff1200 t go\t[ext4]\n' >"$corpus/name_lists/seed"
printf '%s' 'cache*C:\c;srv*D:\s*https://a.example/;symsrv*symsrv.dll*\\host\share' >"$corpus/symbol_paths/seed"
printf '\xff\xfea\0\r\0\n\0\t\0' >"$corpus/source_text/seed"
printf 'cs:1,L1-dcache-loads,r1c2:500' >"$corpus/event_names/seed"
cp tests/fixtures/App.pdb "$corpus/portable_pdb/"

fuzz() {
  local log=build/fuzz/findings/$1.log
  mkdir -p "$corpus/$1"
  if "build/fuzz/tests/fuzz/$1" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=2048 \
    -artifact_prefix="build/fuzz/findings/$1-" "$corpus/$1" >"$log" 2>&1; then
    echo "$1: $(grep ^Done "$log")"
  else
    tail -n60 "$log" >&2
    return 1
  fi
}
export -f fuzz
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${names[@]}" | xargs -P "$jobs" -n1 bash -c 'fuzz "$1"' fuzz
