#!/usr/bin/env bash
# Boots Debian's own kernel under qemu, runs guest.sh in it, and compares what that prints with expected.txt. The CPUs are
# emulated, so this shows what works for whom, and nothing about speed.
#
# Usage: boot.sh CACHE CPUS...     from the checkout's root, after the Linux build
set -euo pipefail

cache=${1:?}
shift
here=tests/machines
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The package is only unpacked: installing it would change how this machine boots.
package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
kernel=$cache/$package.vmlinuz
if [[ ! -f $kernel ]]; then
  (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
  dpkg-deb --fsys-tarfile "$work"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/vmlinuz"
  mv "$work/vmlinuz" "$kernel"
fi

root=$work/root
mkdir -p "$root"/{bin,dev,opt,proc,sys,tmp}
cp /bin/busybox "$root/bin/"
cp "$here/guest.sh" "$root/init"
cp build/linux/prof build/linux/workloads/{host,small_jit,libplugin.so,libstacks.so} /usr/bin/setpriv /sbin/setcap "$root/opt/"
strip "$root/opt/prof" # `doctor --verify` reads its own program again and again, which is slow when emulated
ldd "$root"/opt/* | grep -o '/[^ ]* (' | tr -d ' (' | sort -u | xargs cp --parents --dereference -t "$root"
(cd "$root" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$work/initramfs"

status=0
for cpus; do
  echo "machines: $package with $cpus CPUs" >&2
  timeout 30m qemu-system-x86_64 -accel tcg -cpu max -smp "$cpus" -m 4G -nic none -display none -no-reboot \
    -serial stdio -serial "file:$work/results" -kernel "$kernel" -initrd "$work/initramfs" \
    -append "console=ttyS0 quiet panic=-1" </dev/null >&2
  tr -d '\r' <"$work/results" | diff -u <(grep -v '^#' "$here/expected.txt") - || status=1
done
exit "$status"
