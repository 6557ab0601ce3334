#!/usr/bin/env bash
# Network namespaces as hosts: ranks on two, the pool on a third and the coordinator on a fourth.
source "$(dirname "$0")/common.sh"
need ss pgrep

echo "A run on one host listens on loopback only"
gourmet train run.yaml --ranks 2 --pool 1 run=alone 2>alone.log &
until_true "training" reaches alone step 5
listening=$(ss -Hltun | awk '{ print $5 }')
[[ -n $listening ]] && ! grep -vE '^(127\.0\.0\.1|\[::1\]):' <<<"$listening" || fail "it listens on $listening"
kill $!

ip link add switch type bridge
ip link set switch up
echo "127.0.0.1 localhost" >hosts
for i in 1 2 3 4; do
  ip netns add node$i
  ip link add port$i type veth peer name eth0 netns node$i
  ip link set port$i master switch up
  ip -n node$i address add 10.99.0.$i/24 dev eth0
  ip -n node$i link set eth0 up
  ip -n node$i link set lo up
  echo "10.99.0.$i node$i" >>hosts
done
mount --bind hosts /etc/hosts
# Stands in for ssh: on HOST COMMAND
cat >on <<'END'
#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
END
chmod +x on
mpirun="mpirun --allow-run-as-root --bind-to none --prtemca plm_ssh_agent $PWD/on --host node1,node2 -n 2"

echo "Ranks on two hosts prepare the same corpus"
./on node1 timeout 60 $mpirun gourmet prepare text --out spread --vocab-size 300 >/dev/null 2>prepare.log || fail "prepare"
diff -r corpus spread || fail "the corpora differ"

echo "All find each other with no address typed"
robt="'stages.0.tasks=[{kind: translate}, {kind: robt}]'"
./on node4 gourmet-coordinator run.yaml 2>coordinator.log &
until_true "the coordinator" grep -q coordinating coordinator.log
./on node3 gourmet-worker --backtranslate run.yaml "$robt" 2>pool.log &
./on node1 $mpirun gourmet-worker run.yaml "$robt" coordinator.timeout=4 2>ranks.log &
until_true "the pool's work" reaches run pool_tokens 1000

echo "A pool that is cut off delays nothing, and comes back"
ip link set port3 down
until_true "more steps" reaches run step $(($(column run step | tail -n 1) + 300))
ip link set port3 up
until_true "more of its work" reaches run pool_tokens $(($(column run pool_tokens | tail -n 1) + 20000))

echo "A host that is cut off is named"
ip link set port2 down
until_true "the message" grep -q "from rank 1 (node2)" ranks.log
until_true "the end of both ranks" bash -c "! pgrep -f '^gourmet-worker run.yaml'"
