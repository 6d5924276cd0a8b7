#!/bin/bash
# Usage: unpack.sh DIR   Unpacks Debian's cluster software into DIR.
# Installing it would add users, keys and services to this machine. hosts.sh lays DIR over /usr in private instead.
set -euo pipefail
root=$1
[ ! -e "$root/usr/sbin/slurmd" ] || exit 0
wanted=(slurmctld slurmd slurm-client munge pdsh clustershell openssh-server tcsh iproute2)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 777 "$scratch" # apt downloads as a user of its own
cd "$scratch"
apt-cache show slurmd >/dev/null 2>&1 || apt-get -qq update
mapfile -t lacking < <(apt-get -s --no-install-recommends install "${wanted[@]}" | awk '$1 == "Inst" { print $2 }')
mapfile -t packages < <(printf '%s\n' "${wanted[@]}" "${lacking[@]}" | sort -u)
apt-get -qq download "${packages[@]}"
mkdir -p tree/usr/{bin,sbin,lib} "$root"
for package in *.deb; do dpkg -x "$package" tree; done
for folder in bin sbin lib; do
    [ ! -d "tree/$folder" ] || cp -a "tree/$folder" tree/usr/
done
cp -a tree/usr tree/etc "$root/"
# The packages' own scripts would make these.
for daemon in slurmctld slurmstepd slurmd; do ln -sf "$daemon-wlm" "$root/usr/sbin/$daemon"; done
