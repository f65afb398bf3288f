#!/usr/bin/env bash
# A one-node Slurm for tests, which listens on loopback only. It has the partitions cpu and gpu, and two pretend A100s.
# Run as root, after `apt-get install slurmctld slurmd slurm-client munge`:  scripts/local_slurm.sh start | stop
set -euo pipefail

state=/var/lib/farfield-slurm
# Snakemake's jobs drop SLURM_CONF, so the files must be where Slurm looks by default.
conf=/etc/slurm/slurm.conf
gres=/etc/slurm/gres.conf
mark="# Written by Farfield's local_slurm.sh"

fail() {
    echo "error: $1" >&2
    exit 1
}

start() {
    [[ ! -e $conf && ! -e $gres ]] || fail "this machine already has a Slurm in /etc/slurm; if it is ours, stop it first"
    command -v munged slurmctld slurmd >/dev/null || fail "Slurm is not installed; see the top of this script"
    local host
    host=$(hostname -s)
    mkdir -p /etc/slurm "$state"/{state,spool}
    (umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
    for number in 0 1; do mknod "$state/gpu$number" c 1 3; done
    printf '%s\nName=gpu Type=a100 File=%s\n' "$mark" "$state/gpu[0-1]" >"$gres"
    cat >"$conf" <<CONF
$mark
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.sock
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000 Gres=gpu:a100:2
PartitionName=cpu Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL
CONF
    munged --force --key-file="$state/munge.key" --socket="$state/munge.sock" --pid-file="$state/munged.pid" \
        --log-file="$state/munged.log" --seed-file="$state/munged.seed"
    slurmctld -c
    slurmd -c
    for _ in {1..60}; do
        [[ $(sinfo --noheader --partition=cpu --format=%T) == idle ]] && return
        sleep 0.5
    done
    fail "the node did not come up; see the logs in $state, then stop it"
}

stop() {
    [[ ! -e $conf || $(head -n 1 "$conf") == "$mark" ]] || fail "$conf is not ours, so it is left alone"
    [[ -e $conf ]] || return 0
    if [[ -e $state/slurmctld.pid ]]; then
        squeue --noheader --format=%i | xargs --no-run-if-empty scancel --signal=KILL --full || true
    fi
    for daemon in slurmd slurmctld munged; do
        [[ -s $state/$daemon.pid ]] || continue
        pid=$(<"$state/$daemon.pid")
        [[ $(ps -o comm= -p "$pid") == "$daemon" ]] || continue
        kill "$pid"
        for _ in {1..50}; do
            [[ $(ps -o stat= -p "$pid") == [^Z]* ]] || break
            sleep 0.1
        done
    done
    # A Slurm that is configured but stopped would slow every call of Snakemake.
    rm -rf "$conf" "$gres" "$state"
}

case "${1:-}" in
start | stop) "$1" ;;
*) fail "give start or stop" ;;
esac
