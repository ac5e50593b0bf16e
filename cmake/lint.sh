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

# tidy FILE. What is built for both systems is checked as Linux code.
tidy() {
  local file=$1 build=build/linux extra=(-w -fdeclspec)
  if [[ $file =~ (^|/)windows/|_windows\.cpp$ ]]; then
    local headers
    headers=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
    build=build/windows
    extra+=(--target=x86_64-w64-mingw32 "-isystem$headers" "-isystem$headers/x86_64-w64-mingw32")
  fi

  # The project's headers count by their content, and the system's by their packages' versions.
  local key output
  key=$({
    echo "$tools $checks ${extra[*]}"
    grep -m1 -F -- "-c $PWD/$file\"" "$build/compile_commands.json" | sed -E "s|$PWD||g; s|[^ ]*/llvm-19[^ ]*||g"
    g++ -MM -MG -nostdinc -I. "$file" 2>/dev/null | grep -oE '(core|platform|symbolize|cli|tests)/[^ ]*\.(h|cpp)' |
      xargs cat .clang-tidy 2>&1
  } | sha256sum | cut -c1-40)
  [[ -f $cache/$key ]] && return
  if ! output=$(clang-tidy-19 --quiet -p "$build" --checks="$checks" "${extra[@]/#/--extra-arg=}" "$file" 2>&1); then
    grep -v ' warnings\? generated\.$' <<<"$output" >&2
    return 1
  fi
  touch "$cache/$key"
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
export -f tidy
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "$@" | xargs -P "$jobs" -n1 bash -c 'tidy "$1"' tidy
echo "lint: passed" >&2
