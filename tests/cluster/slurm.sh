#!/bin/bash
# A one-node Slurm for tests: slurm.sh start | run COMMAND... | stop
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# It has a network namespace of its own, since srun listens on all addresses whatever the settings.
set -euo pipefail
STATE=${CLUSTER_STATE:?name a folder for the state of the scheduler}
NETWORK=charmtag-slurm-$(cksum <<<"$STATE" | cut -d' ' -f1)
export SLURM_CONF=$STATE/slurm.conf

inside() { nsenter --net="/run/netns/$NETWORK" "$@"; } # `ip netns exec` would hide /sys/fs/cgroup
is_idle() { [ "$(inside timeout 3 sinfo -ho %T)" = idle ]; }
is_empty() { [ -z "$(inside timeout 3 squeue -h)" ]; }

spawn() {
    local name=$1
    shift
    nsenter --net="/run/netns/$NETWORK" "$@" </dev/null >"$STATE/$name.out" 2>&1 &
    echo $! >"$STATE/$name.id"
}

await() {
    local end=$((SECONDS + 40))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || { echo "timed out: $*" >&2; return 1; }
        sleep 0.25
    done
}

case ${1:-} in
start)
    ip netns add "$NETWORK"
    inside ip link set lo up
    inside ip addr add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, Slurm resolves no name
    mkdir -p "$STATE"/{controller,spool}
    /usr/sbin/mungekey -c -f -k "$STATE/munge.key"
    spawn munged /usr/sbin/munged -F --key-file="$STATE/munge.key" --socket="$STATE/munge.sock" \
        --pid-file="$STATE/munged.pid" --seed-file="$STATE/munge.seed"
    await test -S "$STATE/munge.sock"
    cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$STATE/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$STATE/controller
SlurmdSpoolDir=$STATE/spool
SlurmctldPidFile=$STATE/slurmctld.pid
SlurmdPidFile=$STATE/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
ReturnToService=2
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
    spawn slurmctld /usr/sbin/slurmctld -D -c
    # Snakemake's executor drops SLURM_CONF from a job, which then looks in /etc/slurm.
    spawn slurmd unshare --mount sh -c 'mount --bind "$0" /etc/slurm && exec /usr/sbin/slurmd -D' "$STATE"
    await is_idle
    ;;
run)
    shift
    exec nsenter --net="/run/netns/$NETWORK" "$@"
    ;;
stop)
    if [ -f "$STATE/slurmctld.id" ]; then
        { inside timeout 5 scancel --partition=main && await is_empty; } || true
    fi
    for name in slurmd slurmctld munged; do
        [ -f "$STATE/$name.id" ] || continue
        id=$(cat "$STATE/$name.id")
        if [ "$(cat "/proc/$id/comm" 2>/dev/null)" = "$name" ]; then
            kill "$id"
            await test ! -e "/proc/$id/exe"
        fi
        rm "$STATE/$name.id"
    done
    ip netns del "$NETWORK"
    ;;
*)
    echo "usage: $0 start | run COMMAND... | stop" >&2
    exit 2
    ;;
esac
