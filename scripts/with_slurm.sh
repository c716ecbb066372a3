#!/usr/bin/env bash
# with_slurm.sh COMMAND... runs a command beside a private Slurm of one node, and stops that afterwards.
# The daemons listen on loopback only, and keep their key, socket and state in a temporary folder.
set -euo pipefail
PATH=$PATH:/usr/sbin

for program in munged slurmctld slurmd sbatch; do
  command -v "$program" >/dev/null || {
    echo "dqn: missing prerequisite: $program (Debian: munge slurmctld slurmd slurm-client)" >&2
    exit 1
  }
done

dir=$(mktemp -d)
chmod 755 "$dir" # munged refuses a socket that others cannot reach
export SLURM_CONF=$dir/slurm.conf
daemons=() ready=''

stop() {
  if [ -n "$ready" ] && scancel --me; then
    for _ in $(seq 40); do
      [ -n "$(squeue --noheader)" ] || break
      sleep 1
    done
  fi
  for pid in "${daemons[@]}"; do
    kill "$pid" 2>/dev/null && wait "$pid" || true
  done
  rm -rf "$dir"
}
trap stop EXIT

# start puts a daemon first in the list, so that munged is the last to stop.
start() {
  "$@" >"$dir/$1.out" 2>&1 &
  daemons=("$!" "${daemons[@]}")
}

read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(s.getsockname()[1] for s in sockets))')
host=$(hostname -s)
mkdir "$dir/state" "$dir/spool"
(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")

# Arrays are tiny so that a small sweep needs two. A requeued task waits for cred_expire seconds.
cat >"$SLURM_CONF" <<CONF
ClusterName=dqn
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/munge.socket,cred_expire=10
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MaxArraySize=3
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=ALL Default=YES State=UP
CONF

start munged --foreground --force --socket="$dir/munge.socket" --key-file="$dir/munge.key" \
  --pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed"
for _ in $(seq 50); do
  [ ! -S "$dir/munge.socket" ] || break
  sleep 0.2
done
start slurmctld -D
start slurmd -D
for _ in $(seq 30); do
  if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
    ready=yes
    DQN_PRIVATE_SLURM=1 "$@"
    exit
  fi
  sleep 1
done
echo "dqn: Slurm did not start" >&2
tail "$dir"/*.out >&2
exit 1
