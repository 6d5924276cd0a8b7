#!/bin/bash
# Usage: hosts.sh COMMAND [ARG...]
# Runs COMMAND as root on `head`, the login node of a private cluster with Slurm, sshd, pdsh and ClusterShell.
#   node[1-6]  alike              node7  odd: see `adapter` and `start_node`
#   node8      `hang` stops it    node9  has a name and an address, but runs nothing
# The users are ada, and cshell whose login shell is tcsh.
# Everything lives in namespaces of its own, and /etc and /usr are overlays, so it all ends with COMMAND.
set -Eeuo pipefail
trap 'echo "hosts.sh: line $LINENO failed" >&2; exit 2' ERR
here=$(cd "$(dirname "$0")" && pwd)
lab=${MPI_LAB:-$HOME/.cache/mpi-lab}
[ "$EUID" = 0 ] || { echo "hosts.sh makes network namespaces, which takes root" >&2; exit 2; }
if [ $$ != 1 ] || [ -z "${LAB_INSIDE:-}" ]; then
    "$here/unpack.sh" "$lab/cluster"
    LAB_INSIDE=1 exec unshare --pid --kill-child --mount-proc --uts --ipc --net bash "$0" "$@"
fi
trap 'exit 130' INT TERM
PATH=$PATH:/usr/sbin

private_files() {
    mount -t tmpfs -o mode=755 lab /run
    mkdir -p /run/{etc,work,munge,slurm,sshd,home,bin}
    mount -t overlay -o "lowerdir=$lab/cluster/usr:/usr" lab /usr
    mount -t overlay -o "lowerdir=$lab/cluster/etc:/etc,upperdir=/run/etc,workdir=/run/work" lab /etc
    # The stacks name their own folder, so an ordinary user must be able to reach it.
    local closed=$lab
    while [ "$closed" != / ] && setpriv --reuid=nobody test ! -x "$(dirname "$closed")"; do closed=$(dirname "$closed"); done
    if [ "$closed" != "$lab" ]; then
        mkdir /run/closed
        mount --rbind "$closed" /run/closed
        mount -t tmpfs -o mode=755 lab "$closed"
        show_again /run/closed "$closed" "${lab#"$closed"/}"
    fi
    rm -f /etc/hosts
    { echo "127.0.0.1 localhost"; echo "10.78.0.100 head"; for n in {1..9}; do echo "10.78.0.$n node$n"; done; } >/etc/hosts
    sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
}

# Binds everything in $1 into the empty $2, with open folders along the path $3.
show_again() {
    local entry name
    for entry in "$1"/* "$1"/.[!.]*; do
        name=${entry##*/}
        [ -d "$entry" ] || continue
        mkdir "$2/$name"
        if [ "$name" = "${3%%/*}" ] && [[ $3 = */* ]]; then
            show_again "$entry" "$2/$name" "${3#*/}"
        else
            mount --rbind "$entry" "$2/$name"
        fi
    done
}

users_and_keys() {
    grep -q ^sshd: /etc/passwd || echo "sshd:x:60900:65534::/run/sshd:/usr/sbin/nologin" >>/etc/passwd
    echo "lab:x:60901:" >>/etc/group
    ssh-keygen -q -t ed25519 -N '' -f /run/host_key
    ssh-keygen -q -t ed25519 -N '' -f /run/user_key
    echo "* $(cat /run/host_key.pub)" >/etc/ssh/ssh_known_hosts
    local uid=60901 user
    for user in ada:bash cshell:tcsh; do
        local home=/run/home/${user%:*}
        echo "${user%:*}:*:$uid:60901::$home:/usr/bin/${user#*:}" >>/etc/passwd
        install -d -m 700 -o $uid "$home" "$home/.ssh"
        install -m 600 -o $uid /run/user_key "$home/.ssh/id_ed25519"
        install -m 600 -o $uid /run/user_key.pub "$home/.ssh/authorized_keys"
        uid=$((uid + 1))
    done
    printf '%s\n' "HostKey /run/host_key" "PidFile none" "UsePAM no" "PasswordAuthentication no" \
        "KexAlgorithms curve25519-sha256" >/run/sshd_config
    mungekey --keyfile /run/munge/key
    cp "$here/slurm.conf" /etc/slurm/slurm.conf
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf # unused, but slurmd would look for the real cgroups
}

# There is no RDMA hardware to be had, so each node gets the sysfs files of a RoCE adapter on its eth0.
adapter() {
    local n=$1 name=mlx5_0 firmware=16.35.3006 rate="100 Gb/sec (4X EDR)" first=0
    [ "$n" != 7 ] || name=mlx5_1 firmware=16.28.1002 rate="25 Gb/sec (1X EDR)" first=2
    local classes=/run/node$n/class
    local port=$classes/infiniband/$name/ports/1
    mkdir -p "$port"/{gids,gid_attrs/types,gid_attrs/ndevs} "$classes/net"
    echo "$firmware" >"$port/../../fw_ver"
    echo Ethernet >"$port/link_layer"
    echo "4: ACTIVE" >"$port/state"
    echo "$rate" >"$port/rate"
    for slot in {0..7}; do echo 0000:0000:0000:0000:0000:0000:0000:0000 >"$port/gids/$slot"; done
    slot=$first
    for gid in "fe80:0000:0000:0000:0e42:a1ff:fe00:000$n" "0000:0000:0000:0000:0000:ffff:0a4e:000$n"; do
        for type in "IB/RoCE v1" "RoCE v2"; do
            echo "$gid" >"$port/gids/$slot"
            echo "$type" >"$port/gid_attrs/types/$slot"
            echo eth0 >"$port/gid_attrs/ndevs/$slot"
            slot=$((slot + 1))
        done
    done
    cp -P /sys/class/net/* "$classes/net/"
    mount --bind "$classes" /sys/class
}

start_node() {
    local n=$1
    echo "node$n" >/proc/sys/kernel/hostname
    mount -t sysfs sysfs /sys
    mount -t tmpfs shm /dev/shm
    mount -t tmpfs tmp /tmp
    cat /proc/sys/kernel/random/uuid >"/run/node$n/boot_id" # UCX tells hosts apart by boot id
    mount --bind "/run/node$n/boot_id" /proc/sys/kernel/random/boot_id
    ip address add "10.78.0.$n/24" dev eth0
    ip link set lo up
    ip link set eth0 mtu "$([ "$n" = 7 ] && echo 1400 || echo 1500)" up
    [ "$n" != 9 ] || return 0
    adapter "$n"
    /usr/sbin/sshd -D -f /run/sshd_config -E "/run/node$n/sshd.log" &
    echo $! >>"/run/node$n/daemons"
    # As on a node whose slurmd unit lacks LimitMEMLOCK: logins are fine, jobs are not.
    [ "$n" != 7 ] || ulimit -l 64
    slurmd -D -N "node$n" 2>"/run/node$n/slurmd.log" &
    echo $! >>"/run/node$n/daemons"
}

private_files
users_and_keys
echo head >/proc/sys/kernel/hostname
mount -t sysfs sysfs /sys
ip link set lo up
ip link add name switch up type bridge
ip address add 10.78.0.100/24 dev switch
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld -D 2>/run/slurm/slurmctld.log &
for n in {1..9}; do
    mkdir -p "/run/node$n/spool"
    unshare --mount --uts --ipc --net sh -c ": >/run/node$n/ready; exec sleep infinity" &
    until [ -e "/run/node$n/ready" ]; do kill -0 $!; sleep 0.02; done
    ip link add "port$n" master switch up type veth peer name eth0 netns $!
    nsenter -t $! -m -u -i -n bash -ec "$(declare -f adapter start_node); start_node $n" </dev/null >/dev/null
done
printf '#!/bin/sh\nxargs kill -STOP </run/node8/daemons\n' >/run/bin/hang
printf '#!/bin/sh\nxargs kill -CONT </run/node8/daemons\n' >/run/bin/wake
chmod +x /run/bin/*

until [ "$(sinfo --noheader --Node --states=idle --format=%N%T 2>/dev/null | grep -c 'idle$')" -ge 8 ]; do
    if [ $SECONDS -gt 180 ] || ! xargs kill -0 </run/node1/daemons; then
        tail /run/slurm/*.log /run/node1/*.log >&2
        exit 2
    fi
    sleep 1
done
trap - ERR
PATH=/run/bin:$PATH "$@"
