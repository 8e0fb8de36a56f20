#!/bin/bash
# Runs a command beside a one-node Slurm. Both live in namespaces of their own: the network has
# only loopback, so Slurm needs no authentication, and every process ends with this script.
set -euo pipefail

if [[ $1 != --inside ]]; then
    ((EUID == 0)) || exec sudo "$0" "$@"
    folder=$(mktemp -d -t otis-slurm-XXXXXX)
    trap 'rm -rf "$folder"' EXIT
    unshare --net --uts --pid --fork --kill-child --mount-proc "$0" --inside "$folder" "$@"
    exit
fi
folder=$2
shift 2

hostname localhost
ip link set lo up
# Slurm's name look-ups fail on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=otis
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
# A requeued job waits this long, and two minutes by default.
AuthInfo=cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
TmpFS=$folder
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
# The harsher of the two settings.
KillOnBadExit=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=localhost Default=YES
END
mkdir "$folder/state" "$folder/spool"
slurmctld -D &>"$folder/slurmctld.log" &
slurmd -D &>"$folder/slurmd.log" &

if ! "$@"; then
    tail -n 30 "$folder"/*.log >&2
    exit 1
fi
