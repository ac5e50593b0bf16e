#!/usr/bin/env bash
# Runs a GCC or clang command with the library headers that most files include precompiled, which saves a third or more
# of a cold build. ccache runs this as its prefix command, so only on a miss. Unlike with CMake's precompiled headers, cache
# entries are therefore still shared between checkouts, and the lint sees each file with only its own includes.
#
# Usage: with_precompiled_header.sh COMPILER ARGUMENT...     with $PROF_PRECOMPILED an empty folder for this one build
set -euo pipefail

# Precompiling takes as long as two files do, so it does not pay for a small change.
readonly compiles_before_precompiling=4

compile=("$@")
flags=()
source=
while (($# > 0)); do
  case $1 in
    -o | -MT | -MF) shift ;;
    -c | -MD) ;;
    *.cpp) source=$1 ;;
    *) flags+=("$1") ;;
  esac
  shift
done

# GCC leaves these out of a file's dependencies, so none may be prof's own.
headers=(
  algorithm array chrono deque filesystem functional map memory mutex optional ranges set span string thread
  unordered_map variant vector fmt/format.h
)
case $source in
  # These are profiled by the tests, or configure Catch2 before they include it.
  */workloads/* | */examples/* | */test_main.cpp) exec "${compile[@]}" ;;
  */tests/*/*)
    headers+=(nlohmann/json.hpp)
    [[ ${flags[*]} == *PROF_CATCH2_V3* ]] || headers+=(catch2/catch.hpp)
    ;;
  */core/* | */platform/* | */symbolize/* | */cli/*) ;;
  *) exec "${compile[@]}" ;;
esac

is_clang() { [[ ${flags[0]} == *clang* ]]; }

# A precompiled header serves only the flags that it was made with.
header=${PROF_PRECOMPILED:?}/$(cksum <<<"${flags[*]} ${headers[*]}" | tr ' ' -).h
echo >>"$header.uses"
if (($(wc -l <"$header.uses") >= compiles_before_precompiling)) && mkdir "$header.claimed" 2>/dev/null; then
  if is_clang; then
    # clang lists the header's source among each file's dependencies, so that must be a file which outlives this build.
    "${flags[@]}" -w -fpch-instantiate-templates "${headers[@]/#/--include=}" -x c++-header /dev/null -o "$header.partial"
  else
    printf '#include <%s>\n' "${headers[@]}" >"$header"
    "${flags[@]}" -w -x c++-header "$header" -o "$header.partial"
  fi
  mv "$header.partial" "$header.gch"
fi
[[ -f $header.gch ]] || exec "${compile[@]}"
if is_clang; then exec "${compile[@]}" -include-pch "$header.gch"; fi
# With a precompiled header, GCC 12 sees overruns in std::string that are not there. A file that builds in a small change
# must not fail in a cold build.
exec "${compile[@]}" -include "$header" -Wno-array-bounds -Wno-stringop-overread
