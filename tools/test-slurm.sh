#!/bin/bash
# Tries `coot run --slurm` on a real one-node Slurm that listens on loopback only
# and lives in a temporary folder. One task is cancelled midway; submitting again
# must do only what is missing and give the bytes of a local run.
#
# Needs Debian's slurmctld, slurmd, slurm-client and munge. Run it as root from
# the top of the repository.
set -euo pipefail
PATH=$PATH:/usr/sbin

fail() { echo "FAIL: $*" >&2; exit 1; }
for tool in munged slurmctld slurmd sbatch; do
	command -v $tool >/dev/null || fail "$tool is missing: apt-get install slurmctld slurmd slurm-client munge"
done

work=$(mktemp -d)
chmod 755 "$work"
export SLURM_CONF=$work/slurm.conf COOT_CACHE=$work/cache
daemons=()
finish() {
	local status=$?
	if ((status)); then tail -n 20 "$work"/*.log "$work"/results/.shards/*.log >&2 || true; fi
	if ((${#daemons[@]})); then
		timeout 10 scancel --user "$(id -un)" || true
		kill "${daemons[@]}" || true
		wait
	fi
	rm -rf "$work"
}
trap finish EXIT

# await COMMAND... gives a condition two minutes to come true.
await() {
	for _ in {1..240}; do
		if "$@"; then return; fi
		sleep 0.5
	done
	fail "timed out waiting for: $*"
}
node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
in_queue() { [[ $(squeue --noheader --array | wc -l) == "$1" ]]; }
expect() { grep -q -- "$1" "$2" || fail "no \"$1\" in $2"; }

# The test binary is coot plus a toy kind, whose cells hang on request.
go test -c -o "$work/coot" ./cmd/run
cd "$work"

cat >slurm.conf <<EOF
ClusterName=coot-test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=node Default=YES State=UP
EOF
mkdir state spool
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --socket "$work/munge.socket" --key-file "$work/munge.key" \
	--pid-file "$work/munged.pid" --seed-file "$work/munge.seed" &>munged.log &
daemons+=($!)
await test -S munge.socket
slurmctld -D &>slurmctld.log &
daemons+=($!)
slurmd -D -N node &>slurmd.log &
daemons+=($!)
await node_is_idle

cat >toy.toml <<EOF
kind = "toy"
draws = 12
[[method]]
name = "scale"
EOF
./coot run toy.toml --out local --no-cache >local.out

echo "== Submitting three shards, and cancelling the first after two of its four cells"
TOY_HANG=6 ./coot run toy.toml --slurm --shards 3 --workers 1 -- --partition=test --time=5 | tee first.out
array=$(sed -n '1s/Submitted job \([0-9]*\).*/\1/p' first.out)
await test -e hanging
await in_queue 2 # That task and the merge.
scancel "${array}_1"
await in_queue 0
cat results/.shards/*-merge.log >merge.out
expect 'missing shards: 1/3;' merge.out
[[ ! -e results/toy ]] || fail "an incomplete run was stored"

echo "== Submitting again"
./coot run toy.toml --slurm --shards 3 -- --partition=test --time=5 | tee second.out
expect '1 of 3 shards' second.out
array=$(sed -n '1s/Submitted job \([0-9]*\).*/\1/p' second.out)
await in_queue 0
expect '4 cells, 2 cached, 2 to run' "results/.shards/${array}_1.log"
cmp results/toy/records.csv local/toy/records.csv
echo "PASS: the merged records equal the local run's"
