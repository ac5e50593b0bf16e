#!/usr/bin/env bash
# In new, bare roots of Debian 11, 12 and 13, an ordinary user records, reports and runs `doctor --verify` with the
# tarball. Then, in the release that they were built on, the .deb is installed and a fresh clone runs ./dev demo.
#
# Usage: try_bare_roots.sh PACKAGES_DIR [CODENAME...]     as root, from the checkout's root
set -euo pipefail

packages=${1:?}
shift
(($# > 0)) || set -- bullseye bookworm trixie
own_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $own_release" 'Origin: Debian' | sed -n 1p)
roots=$(mktemp -d)
trap 'rm -rf --one-file-system "$roots"' EXIT

# in_root USER SCRIPT. The mounts are in a namespace of their own, and go with it.
in_root() {
  # shellcheck disable=SC2016 # the inner shell expands it
  unshare --mount sh -ec 'for place in proc sys dev; do mount --rbind /$place "$0/$place"; done
    exec env -i PATH=/usr/sbin:/usr/bin:/bin HOME=/tmp DEBIAN_FRONTEND=noninteractive \
      chroot --userspec "$1" "$0" bash -eo pipefail -c "cd /tmp; $2"' "$root" "$1" "$2"
}

# shellcheck disable=SC2016 # it is for Perl
readonly profile_perl='prof record -- perl -e "\$sum += \$_ for 1 .. 1e7"; prof report --module perl --limit 5 | grep Perl_'

try_tarball() {
  tar -xf "$packages"/prof-*-linux-x86_64.tar.gz -C "$root/opt" --strip-components=1
  in_root nobody:nogroup "PATH=/opt/bin:\$PATH; $profile_perl; prof doctor --verify"
  # A bare root has no libcurl, so nothing is sent to this port.
  in_root nobody:nogroup '/opt/bin/prof symbols --symbol-path http://127.0.0.1:9 2>&1 | grep -m1 "need libcurl" || (($? == 141))'
  echo "package: the tarball works for an ordinary user in a bare $release" >&2
}

try_deb_and_demo() {
  cp /etc/hosts "$root/etc/"
  cp "$packages"/*.deb "$root/prof.deb"
  git clone --quiet . "$root/clone"
  in_root root:root "rm prof.data; apt-get -qq update; apt-get -qq install --no-install-recommends /prof.deb >/dev/null
    $profile_perl"
  in_root root:root '/clone/dev demo 2>log | grep reverb::comb_filter || { tail -n40 log; false; }'
  echo "package: the .deb and ./dev demo work in a bare $release" >&2
}

for release; do
  root=$roots/$release
  debootstrap --variant=minbase "$release" "$root" "$mirror" >/dev/null
  try_tarball
  [[ $release != "$own_release" ]] || try_deb_and_demo
  rm -rf --one-file-system "$root"
done
