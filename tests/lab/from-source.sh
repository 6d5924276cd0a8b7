#!/bin/bash
# Usage: from-source.sh CONFIGURE-ARG...
# Builds Debian's source package of Open MPI with these arguments, and installs it as the stack `source-openmpi4`.
# ring is built only the first time, so that a second MPI meets the old executable. LAB_JOBS: make's -j (default 1).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
lab=${MPI_LAB:-$HOME/.cache/mpi-lab}
tree=$lab/source
dir=$lab/source-openmpi4

# Source lists of its own leave the machine's apt configuration alone.
unpack() (
    DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-remove --no-install-recommends install \
        make g++ xz-utils libevent-dev libhwloc-dev libibverbs-dev libpmix-dev
    rm -rf "$tree"
    mkdir -p "$tree"/apt/lists/partial "$tree/openmpi"
    cd "$tree"
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
        'Origin: Debian' 'Codename: bookworm' | sort -u >apt/sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$tree/apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache=-
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "Dir::State::Lists=$tree/apt/lists" -o APT::Sandbox::User=root)
    "${apt[@]}" update
    "${apt[@]}" source --download-only openmpi
    tar -xf openmpi_*.orig.tar.* -C openmpi --strip-components=1
)
[ -x "$tree/openmpi/configure" ] || unpack

cd "$tree/openmpi"
[ "$(cat "$dir/arguments" 2>/dev/null)" != "$*" ] || exit 0
rm -rf "${dir:?}"/{arguments,bin,etc,include,lib,share}
# Of what is already compiled, only ompi_info holds the configure line.
{ ./configure "$@" && make -C ompi/tools/ompi_info clean && make -j"${LAB_JOBS:-1}" install; } >"$tree/build.log" 2>&1 ||
    { tail -n 30 "$tree/build.log" >&2; exit 2; }
printf '%s\n' "STACK_BIN='$dir/bin'" "STACK_ENV=()" FAMILY=openmpi "LAUNCHER='$dir/bin/mpirun'" >"$dir/env.sh"
[ -x "$dir/ring" ] || "$dir/bin/mpicc" -O1 -Wall -o "$dir/ring" "$here/ring.c"
echo "$*" >"$dir/arguments"
