# Sourced by each test, whose argument is the folder of Gourmet's programs. The test then runs in namespaces of its own:
# it sees no real network, and all that it starts ends with it.
set -euo pipefail
bin=$1

skip() { echo "skipped: needs $1"; exit 77; }
need() { for name; do command -v "$name" >/dev/null || skip "$name"; done; }

if [[ ${2:-} != inside ]]; then
  need unshare setpriv ip
  isolated=(unshare --net --mount --uts --pid --fork --kill-child --mount-proc)
  "${isolated[@]}" true 2>/dev/null || skip "root, for namespaces"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  (exec setpriv --pdeathsig KILL "${isolated[@]}" bash "$0" "$bin" inside)
  exit
fi

ip link set lo up
mount -t tmpfs none /run
PATH=$bin:$PATH

fail() { echo "FAILED: $*"; tail -n 15 -- *.log *.out 2>/dev/null; exit 1; }

# until_true WHAT COMMAND...
until_true() {
  local what=$1 deadline=$((SECONDS + 90))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "waited in vain for $what"
    sleep 0.2
  done
}

# column RUN KEY: its values in metrics.jsonl.
column() { grep -o "\"$2\":[^,}]*" "$1/metrics.jsonl" | cut -d: -f2; }
# reaches RUN KEY VALUE
reaches() { (($(column "$1" "$2" | tail -n 1) >= $3)); }

mkdir text
for pair in de:0-9:a-j fr:0-9:k-t; do
  IFS=: read -r language digits letters <<<"$pair"
  seq 1000 1400 | sed 's/./& /g' >"text/$language.en"
  tr "$digits" "$letters" <"text/$language.en" >"text/$language.$language"
done
gourmet prepare text --out corpus --vocab-size 300 >/dev/null 2>&1
cat >run.yaml <<'END'
run: run
corpus: corpus
device: cpu
threads: 1
model: {encoder_layers: 1, decoder_layers: 1, width: 32, feed_forward: 32, heads: 2, dropout: 0.1}
train: {batch_tokens: 100, decay: none, warmup: 10}
validation: {every: 0}
checkpoint: {every: 1000000}
log: {every: 1}
pool: {threads: 1}
stages: [{steps: 1000000}]
END
