#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the machine that boot.sh starts. It tries each kind of recording as each kind of user, and prints
# a row for each on the second serial port. What prof says goes to the console.

/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
chmod 755 /
chmod 1777 /tmp
echo 1 >/proc/sys/kernel/yama/ptrace_scope # as Ubuntu has it

readonly user=1000 other_user=2000

# as UID COMMAND... replaces the shell, so it is called in a subshell.
as() {
  local id="$1"
  shift
  exec /opt/setpriv --reuid "$id" --regid "$id" --clear-groups "$@"
}

prof() { (as "$uid" "$program" "$@"); }

# Through a pipe, so that prof draws no line of progress.
record() {
  rm -f prof.data
  prof record "$@" 2>&1 >/dev/null </dev/null | cat >&2
}

# verdict TEXT [OPTION...]: whether the folded stacks have it.
verdict() {
  local text="$1"
  shift
  if prof export --format folded "$@" 2>/dev/null | grep -q "$text"; then echo yes; else echo no; fi
}

sampler() {
  [ "$(verdict 'host::run_for.*dsp::six')" = yes ] || { echo no && return; }
  prof report --view summary --format json | sed -n 's/.*"sampler": "\(.*\)".*/\1/p'
}

# start_host UID WORD... sets $host to a process that is no descendant of prof's.
start_host() {
  local id="$1"
  shift
  rm -f host.out
  as "$id" /opt/host load /opt/libplugin.so pid "$@" >host.out &
  host=$!
  until grep -qs pid host.out; do sleep 0.1; done
}

# attach UID WORDS OPTION...
attach() {
  # shellcheck disable=SC2086 # the words are meant to be split
  start_host "$1" $2
  shift 2
  record -p "$host" -d 1 "$@"
  kill "$host"
  wait "$host" 2>/dev/null
}

calls_to_six() {
  prof report --view calls --format json 2>/dev/null | sed -n '/dsp::six/s/.*"calls":\([0-9]*\).*/\1/p' | head -n 1
}

try_launch() {
  record -- /opt/host load /opt/libplugin.so threads 4 0.1 run 0.3 load /opt/libstacks.so use in_vdso run 0.3
  printf ' launch=%s' "$(sampler)"
  if prof symbols | grep -q '^.vdso.: exports-only'; then printf ' vdso=yes'; else printf ' vdso=no'; fi
  record -- /opt/small_jit dump
  printf ' jit=%s' "$(verdict ';first;')"
  record --count-calls libplugin -- /opt/host load /opt/libplugin.so rounds 200
  if [ "$(calls_to_six)" = 200 ]; then printf ' count=yes'; else printf ' count=no'; fi
}

# try_attach NAME UID
try_attach() {
  attach "$2" 'run 600'
  printf ' %s=%s' "$1" "$(sampler)"
  attach "$2" 'sleep 600' --wall
  printf ' %s_wall=%s' "$1" "$(verdict 'main;.*nanosleep' --time waiting)"
  attach "$2" 'run 600' --count-calls libplugin
  if [ "0$(calls_to_six)" -gt 0 ]; then printf ' %s_count=yes' "$1"; else printf ' %s_count=no' "$1"; fi
}

# try_as NAME UID [CAPABILITIES]
try_as() {
  uid=$2
  program=/tmp/$1/prof
  rm -rf "/tmp/$1"
  mkdir -m 777 "/tmp/$1"
  cd "/tmp/$1" || exit
  cp /opt/prof "$program"
  [ -z "${3:-}" ] || /opt/setcap "$3=ep" "$program"
  echo "--- paranoid $paranoid, $1" >&2
  printf 'paranoid=%s %s:' "$paranoid" "$1"
  try_launch
  [ "$uid" = 0 ] || try_attach own "$uid"
  try_attach others "$other_user"
  echo
}

for paranoid in 3 2; do
  echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
  try_as root 0
  try_as user "$user"
  try_as capable "$user" cap_perfmon,cap_sys_ptrace,cap_dac_read_search
  if [ "$paranoid" = 3 ]; then
    try_as admin "$user" cap_sys_admin,cap_sys_ptrace,cap_dac_read_search
  else
    try_as without_dac "$user" cap_perfmon,cap_sys_ptrace
  fi
done >/dev/ttyS1

# verify_as NAME UID PARANOID SAMPLER. Emulation distorts time, so only the two checks that do not depend on that are compared.
verify_as() {
  uid=$2
  program=/tmp/$1/prof
  cd "/tmp/$1" || exit
  echo "$3" >/proc/sys/kernel/perf_event_paranoid
  prof doctor --verify --sampler "$4" | tee verified >&2
  echo "paranoid=$3 $1: verify_counts=$(grep -c '^ok.*call counts' verified) verify_kill=$(grep -c '^ok.*run on' verified)"
}

{
  verify_as root 0 3 perf
  verify_as user "$user" 3 ptrace
  verify_as capable "$user" 2 perf
} >/dev/ttyS1

poweroff -f
