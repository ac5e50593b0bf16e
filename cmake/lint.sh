#!/usr/bin/env bash
# Checks the format, the rule of who may include whom, the scripts, and the C++ with clang-tidy.
# A file that passed clang-tidy is not checked again until it, a header that it reads, its flags or the checks change.
#
# Usage: lint.sh CACHE_DIR JOBS [--full] [FILE...]     from the checkout's root, with both presets configured
set -euo pipefail

export cache=${1:?} checks=
readonly jobs=${2:?}
shift 2
if [[ ${1:-} == --full ]]; then
  checks='clang-analyzer-*'
  shift
fi

tracked() {
  git ls-files --cached --others --exclude-standard "$@" | while read -r file; do [[ ! -f $file ]] || echo "$file"; done
}

# forbid FOLDER PATTERN REASON
forbid() {
  if grep -rnE --include='*.cpp' --include='*.h' "^#include $2" "$1"; then
    echo "lint: $3" >&2
    return 1
  fi
}

check_includes() {
  forbid core '"(platform|symbolize|cli|tests)/' 'core/ includes no other folder'
  forbid core '<(llvm/|sys/|linux/|elfutils/|(windows|unistd|fcntl|dlfcn|pthread|signal|poll)\.h)' \
    'core/ includes no header of LLVM or of an operating system'
  forbid platform '("(symbolize|cli|tests)/|<llvm/)' 'platform/ includes only core/'
  forbid symbolize '"(platform|cli|tests)/' 'symbolize/ includes only core/'
  forbid cli '"tests/' 'cli/ does not include tests/'
}

check_page() {
  local modules=${PROF_DEV_CACHE:?}/node/node_modules
  tracked '*.js' '*.cjs' '*.css' | NODE_PATH=$modules xargs "$modules/.bin/eslint" --config cmake/eslint.config.cjs
  "$modules/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2022 --typeRoots none core/export/page/*.js
}

# What is built for both systems is checked as Linux code.
build_of() {
  if [[ $1 =~ (^|/)windows/|_windows\.cpp$ ]]; then echo build/windows; else echo build/linux; fi
}

# Prints "GROUP KEY:FILE" unless the file has passed before. The files of a group share a folder and their flags.
list_unchecked() {
  local file=$1 flags key
  flags=$(grep -m1 -F -- "-c $PWD/$file\"" "$(build_of "$file")/compile_commands.json" |
    sed -E "s|$PWD||g; s|[^ ]*/llvm-19[^ ]*||g; s| -o .*||")
  # The project's headers count by their content, and the system's by their packages' versions.
  key=$({
    echo "$tools $checks $flags $file"
    g++ -MM -MG -nostdinc -I. "$file" 2>/dev/null | grep -oE '(core|platform|symbolize|cli|tests)/[^ ]*\.(h|cpp)' |
      xargs cat .clang-tidy 2>&1
  } | sha256sum | cut -c1-40)
  [[ -f $cache/$key ]] || echo "$(dirname "$file"):$(cksum <<<"$flags" | tr ' ' -) $key:$file"
}

# tidy KEY:FILE... Most of clang-tidy's time goes on the system's headers, so it gets several files as one. That fails
# for a finding, and also if two of them define one name, so each half is then tried by itself.
tidy() {
  local files=("${@#*:}") extra=(-w -fdeclspec) build file output
  build=$(build_of "${files[0]}")
  if [[ $build == build/windows ]]; then
    local headers
    headers=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
    extra+=(--target=x86_64-w64-mingw32 "-isystem$headers" "-isystem$headers/x86_64-w64-mingw32")
  fi
  for file in "${files[@]:1}"; do extra+=(-include "$PWD/$file"); done

  if output=$(clang-tidy-19 --quiet -p "$build" --checks="$checks" "${extra[@]/#/--extra-arg=}" "${files[0]}" 2>&1); then
    (cd "$cache" && touch "${@%%:*}")
  elif (($# == 1)); then
    grep -v ' warnings\? generated\.$' <<<"$output" >&2
    return 1
  else
    local half=$(($# / 2)) status=0
    tidy "${@:1:half}" || status=1
    tidy "${@:half+1}" || status=1
    return "$status"
  fi
}

# Joins the lines of list_unchecked into one for each batch. Programs each define the same entry, and the analyser
# looks only at the first file.
make_batches() {
  sort | awk -v most="$([[ -z $checks ]] && echo 8 || echo 1)" '
    $1 != group || size == most || $1 ~ /^tests\/(fuzz|workloads)/ { if (size) print batch; batch = ""; size = 0 }
    { group = $1; batch = batch (size++ ? " " : "") $2 }
    END { if (size) print batch }'
}

if (($# == 0)); then
  tracked '*.cpp' '*.h' '*.c' | xargs clang-format-19 --dry-run --Werror
  check_includes
  tracked dev .ci/run '*.sh' | xargs shellcheck
  tracked '*.py' | xargs pyflakes3
  check_page
  mapfile -t files < <(tracked '*.cpp')
  set -- "${files[@]}"
fi

mkdir -p "$cache"
tools=$(dpkg-query -W clang-tidy-19 llvm-19-dev libstdc++-12-dev catch2 libfmt-dev 2>/dev/null || clang-tidy-19 --version)
export tools
export -f build_of list_unchecked tidy
# shellcheck disable=SC2016 # the inner shells expand them
printf '%s\n' "$@" | xargs -P "$jobs" -n1 bash -c 'list_unchecked "$1"' list_unchecked | make_batches |
  xargs --no-run-if-empty -P "$jobs" -L1 bash -c 'tidy "$@"' tidy
echo "lint: passed" >&2
