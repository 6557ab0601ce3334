#!/usr/bin/env bash
# `gourmet submit` against a real Slurm of one node, on loopback.
source "$(dirname "$0")/common.sh"
need slurmctld slurmd sbatch munged mungekey

hostname localhost
# Slurm resolves no address on a host that has only 127.0.0.1.
ip address add 10.99.0.1/32 dev lo
mkdir -p slurm/{state,spool} /run/munge
mungekey --create --keyfile=slurm/munge.key
munged --force --key-file="$PWD/slurm/munge.key" --log-file="$PWD/munge.log" --seed-file="$PWD/slurm/seed"
export SLURM_CONF=$PWD/slurm/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=cred_expire=5
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/slurm/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=ALL Default=YES
END
slurmctld
slurmd
until_true "the node" bash -c 'sinfo -h -o %T | grep -x idle'

submit() { gourmet submit "$@" --cpus-per-task 1 --parsable; }
field() { scontrol show job "$1" | grep -qE -- "$2"; }
# A requeued job would otherwise wait for its old credentials to expire.
hurry() {
  if field "$1" Reason=BeginTime; then sleep 2 && scontrol update JobId="$1" StartTime=now; fi
  field "$1" "$2"
}

echo "A warned job saves, requeues itself, and ends with the losses of an unbroken run"
odd="odd \$(touch injected) 'name\" \\ %j #"
for launcher in mpirun srun; do
  mkdir "$odd" && cp -r run.yaml corpus "$odd"
  job=$(submit "$odd/run.yaml" --ranks-per-node 2 --launcher $launcher "--comment=$odd" "stages.0.name=$odd")
  scontrol show job "$job" | grep -qF "Comment=$odd" || fail "sbatch has read another comment"
  until_true "training under $launcher" reaches "$odd/run" step 20
  scancel --batch --signal=USR1 "$job"
  until_true "the requeue" field "$job" Restarts=1
  paused=$(column "$odd/run" step | tail -n 1)
  sed -i "s/steps: 1000000/steps: $((paused + 20))/" "$odd/run.yaml"
  until_true "the end" hurry "$job" JobState=COMPLETED
  grep -q "resuming at step $paused " "slurm-$job.out" || fail "steps were lost"
  grep -q "paused at step $paused" "slurm-$job.out" || fail "the log was cut"
  gourmet train "$odd/run.yaml" --ranks 2 run=unbroken 2>unbroken.log
  [[ $(column "$odd/run" loss) == "$(column unbroken loss)" ]] || fail "the losses differ"
  [[ -z $(find . -name injected) ]] || fail "a name ran as a command"
  rm -r "$odd" unbroken
done

echo "A run that keeps failing stops requeueing"
job=$(submit run.yaml run=diverged train.learning_rate=1e30)
until_true "giving up" hurry "$job" JobState=FAILED
field "$job" Restarts=2 && grep -q "3 times; mend" "slurm-$job.out" || fail "it has not tried three times"

echo "Pool workers join from the job and from a second one, and a cancelled job stays so"
job=$(submit run.yaml --pool 1 --pool-nodes 1 'stages.0.tasks=[{kind: robt}]')
until_true "both workers" reaches run pool_workers 2
until_true "their work" reaches run pool_tokens 1000
scancel "$job"
until_true "an empty queue" bash -c '[[ -z $(squeue -h) ]]'
field "$job" JobState=CANCELLED || fail "the job has come back"

echo "Plain srun is refused"
if srun --mpi=none -n 2 gourmet-worker run.yaml run=plain 2>plain.log; then fail "it has run"; fi
grep -q -- --mpi=pmix plain.log || fail "no cure is named"
