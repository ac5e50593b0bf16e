#!/usr/bin/env bash
# In a new, bare Debian 12 root: installs the .deb and records with it, then runs ./dev demo in a fresh clone.
#
# Usage: try_bare_root.sh DEB     as root, from the checkout's root
set -euo pipefail

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
debootstrap --variant=minbase bookworm "$root" "$mirror" >/dev/null
cp /etc/hosts "$root/etc/"
cp "${1:?}" "$root/prof.deb"
git clone --quiet . "$root/clone"

# The mounts are in a namespace of their own, and go with it.
in_root() {
  # shellcheck disable=SC2016 # the inner shell expands it
  unshare --mount sh -ec 'for place in proc sys dev; do mount --rbind /$place "$0/$place"; done
    exec env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive chroot "$0" bash -eo pipefail -c "$1"' \
    "$root" "$1"
}
# shellcheck disable=SC2016 # it is for Perl
in_root 'apt-get -qq update; apt-get -qq install --no-install-recommends /prof.deb >/dev/null
  cd /tmp; prof record -- perl -e "\$sum += \$_ for 1 .. 1e7"; prof report --module perl --limit 5 | grep Perl_'
in_root '/clone/dev demo 2>/tmp/log | grep dsp::six || { tail -n40 /tmp/log; false; }'
echo "package: the .deb and ./dev demo work in a bare root" >&2
