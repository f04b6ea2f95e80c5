#!/bin/bash
# Runs an MPI program under Farside on several test hosts: namespaces of this machine, joined by a bridge, each with
# its own network, name and shared memory. They vanish with the run. Exits with 77 where they can't be made.
#   hosts.sh HOSTS RANKS-PER-HOST mpich|openmpi LAUNCHER FARSIDE PROGRAM [ARGUMENT...]
# Or runs any command on the first of the hosts farside-1, farside-2, ...:
#   hosts.sh HOSTS 1 command PROGRAM [ARGUMENT...]
# The launcher uses this script as its ssh:
#   hosts.sh [OPTION...] HOST COMMAND
set -eu
self=$(realpath "$0")
while [[ $1 == -* ]]; do shift; done

if [[ $1 == farside-* ]]; then
  exec nsenter --net="/run/netns/$1" unshare --uts --ipc --mount \
    bash -c "hostname $1 && mount -t tmpfs tmpfs /dev/shm && ${*:2}"
fi

if [[ ! -v FARSIDE_TEST_HOSTS ]]; then
  isolate=(unshare --net --mount-proc --pid --kill-child)
  ((EUID == 0)) || isolate+=(--map-root-user)
  if ! "${isolate[@]}" ip link add probe type veth || ! "${isolate[@]}" ip link add probe type bridge; then
    echo "SKIPPED: network namespaces cannot be made here, so nothing ran on test hosts."
    exit 77
  fi
  FARSIDE_TEST_HOSTS=$1 exec "${isolate[@]}" "$self" "$@"
fi

hosts=$1 each=$2 family=$3
shift 3
mount -t tmpfs tmpfs /run
echo "127.0.0.1 localhost" >/run/hosts
echo "hosts: files" >/run/nsswitch.conf
mount --bind /run/hosts /etc/hosts
mount --bind /run/nsswitch.conf /etc/nsswitch.conf
ip link add switch up type bridge
list=
for ((n = 1; n <= hosts; ++n)); do
  host=farside-$n
  list+=${list:+,}$host:$each
  echo "10.66.0.$n $host" >>/run/hosts
  ip netns add $host
  ip link add port$n up master switch type veth peer name eth0 netns $host
  ip -n $host -batch - <<<"address add 10.66.0.$n/24 dev eth0
    link set eth0 up
    link set lo up"
done

unset UCX_NET_DEVICES
if [[ $family == command ]]; then exec "$self" farside-1 "$(printf '%q ' "$@")"; fi
launcher=$1 farside=$2
shift 2
if [[ $family == mpich ]]; then
  options=(-hosts "$list" -launcher ssh -launcher-exec "$self")
else
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  options=(--host "$list" --bind-to none --mca plm_rsh_agent "$self" --mca plm_rsh_no_tree_spawn 1
    --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl "self,vader,tcp" --mca osc ^ucx)
fi
exec "$self" farside-1 "$(printf '%q ' "$launcher" -n $((hosts * each)) "${options[@]}" "$farside" exec "$@")"
