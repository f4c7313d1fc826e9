# Source this as root on Debian, call install_slurm, and then start_slurm with a scratch folder, for a
# one-node Slurm that listens on loopback only. stop_slurm ends it.

install_slurm() {
    if ! command -v slurmctld >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            slurmctld slurmd slurm-client munge >/dev/null
    fi
}

start_slurm() {
    local folder=$1 host
    host=$(hostname -s)
    mkdir -p "$folder/state" "$folder/spool"
    export SLURM_CONF=$folder/slurm.conf
    cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.sock,cred_expire=5
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=$host Default=YES State=UP
CONF
    (umask 077 && head -c 1024 /dev/urandom >"$folder/munge.key")
    munged -F -f --key-file="$folder/munge.key" --socket="$folder/munge.sock" --pid-file="$folder/munge.pid" \
        --log-file="$folder/munge.log" --seed-file="$folder/munge.seed" >"$folder/munged.log" 2>&1 &
    slurm_daemons=$!
    for _ in $(seq 50); do [ -S "$folder/munge.sock" ] || sleep 0.1; done
    for daemon in slurmctld slurmd; do
        $daemon -D >"$folder/$daemon.log" 2>&1 &
        slurm_daemons="$! $slurm_daemons"
    done
    for _ in $(seq 30); do
        [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && return
        sleep 1
    done
    tail "$folder"/*.log >&2
    return 1
}

stop_slurm() {
    # They write their state as they end, so the folder can be removed only after that.
    for daemon in ${slurm_daemons:-}; do
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" || true
    done
}
