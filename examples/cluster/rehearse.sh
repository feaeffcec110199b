#!/usr/bin/env bash
# A whole cluster on one Linux machine: `ray up` sets up a head and a worker from machines.yaml, and
# `ray submit` trains, with the run on an S3 server and mirrored to an MLflow server. On the way the
# worker is cut off and restored, and each server is down for a while. Then the driver is killed,
# and `ray job submit` continues the run to a bot.
#
#   sudo -E env PATH="$PATH" examples/cluster/rehearse.sh FOLDER
#
# All of it lives in namespaces of its own, which reach no other network and end with the script.
# It needs root, and on the PATH: pocketzero's environment for development, SeaweedFS's weed, sshd,
# rsync, tmux and ip.
set -euo pipefail

if [ $$ != 1 ]; then
  mkdir -p "${1:?Name a folder for the logs and the bot.}"
  exec unshare --net --mount --pid --fork --mount-proc --kill-child bash "$0" "$(realpath "$1")"
fi

here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
cd "$1"
net=192.0.2 # .1 is the user's machine with both servers, .2 the head and .3 the worker.
secret() { od -An -N16 -tx1 /dev/urandom | tr -d ' '; }

say() { printf '%4d s  %s\n' $SECONDS "$*"; }

# await DESCRIPTION COMMAND...
await() {
  local deadline=$((SECONDS + 240))
  until "${@:2}" 2>/dev/null; do
    if ((SECONDS > deadline)) || [ -e ended ]; then
      say "Never saw this: $1"
      tail -n 30 ./*.log
      exit 1
    fi
    sleep 0.2
  done
  say "$1"
}
listens() { : <"/dev/tcp/$1/$2"; }

# Each machine has its own /run/own, with its home and Ray's files.
new_home() {
  mount -t tmpfs none /run/own
  mkdir -p /run/own/home/.ssh
}

mount -t tmpfs none /run
mkdir /run/sshd /run/own
new_home
sed -E 's|^(root:([^:]*:){4})[^:]*:.*|\1/run/own/home:/bin/bash|' /etc/passwd >/run/passwd
mount --bind /run/passwd /etc/passwd
unset "${!RAY_@}" "${!PIP_@}" PYTHONPATH {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
export HOME=/run/own/home RAY_TMPDIR=/run/own TMPDIR=/run/own TMUX_TMPDIR=/run/own
export RAY_USAGE_STATS_ENABLED=0
export AWS_ENDPOINT_URL=http://$net.1:9000 AWS_EC2_METADATA_DISABLED=true AWS_REGION=us-east-1
AWS_ACCESS_KEY_ID=$(secret) AWS_SECRET_ACCESS_KEY=$(secret)
export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
export MLFLOW_TRACKING_URI=http://$net.1:5000 MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=
ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
cp ~/.ssh/id_ed25519* /run

# The nodes reach no index of packages. So they find this machine's Python, and borrow its packages
# through PYTHONPATH: all but pocketzero, which they install from its wheel.
packages=$(python -c 'import site; print(site.getsitepackages()[0])')
python_version=$(python -c 'import platform; print(platform.python_version())')
mkdir /run/bin
sed '1c#!/usr/bin/env python' "$(command -v ray)" >/run/bin/ray
chmod +x /run/bin/ray

ip link set lo up
ip link add switch type bridge
ip address add $net.1/24 dev switch
ip link set switch up

# node NAME ADDRESS VARIABLE...: a machine with an SSH server, whose logins get those variables.
node() {
  ip netns add "$1"
  ip link add "$1" type veth peer name eth0 netns "$1"
  ip link set "$1" master switch up
  ip -n "$1" link set lo up
  ip -n "$1" link set eth0 up
  ip -n "$1" address add "$2/24" dev eth0
  ip -n "$1" route add default via $net.1
  {
    declare -p TMPDIR RAY_TMPDIR TMUX_TMPDIR "${@:3}"
    echo "export PATH='/run/bin:$PATH' PYTHONPATH='$packages' PIP_NO_INDEX=1 UV_OFFLINE=1"
    # A cut-off node is given up sooner than by default, to keep this short.
    echo 'export RAY_health_check_failure_threshold=3 RAY_health_check_timeout_ms=3000'
    echo 'export RAY_health_check_period_ms=500'
    echo 'export AUTOSCALER_HEARTBEAT_TIMEOUT_S=15 AUTOSCALER_UPDATE_INTERVAL_S=2'
  } >"/run/$1.rc"
  ip netns exec "$1" unshare --mount --pid --fork --mount-proc bash -ec "
    $(declare -f new_home); new_home
    cp /run/$1.rc ~/.bashrc
    $(command -v sshd) -D -e -f /dev/null -h /run/id_ed25519 -o PidFile=none -o StrictModes=no \
      -o AuthorizedKeysFile=/run/id_ed25519.pub -o PasswordAuthentication=no & wait" 2>"$1-ssh.log" &
}
# Only the head can reach the run. The worker compiles for itself.
node head $net.2 "${!AWS_@}" "${!MLFLOW_@}" "${!POCKETZERO_@}"
node worker $net.3

start_store() {
  sh "$root/docker/s3.sh" store >>store.log 2>&1 &
  store=$!
}
start_mlflow() {
  MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false setsid mlflow server --host $net.1 --workers 1 \
    --backend-store-uri sqlite:///mlflow.db --allowed-hosts $net.1:5000 >>mlflow.log 2>&1 &
  mlflow=$!
}
mkdir -p store examples/cluster
start_store

# The files that machines.yaml mounts. Each node plays on one core.
pip wheel --quiet --no-deps --no-build-isolation --no-index --wheel-dir dist "$root"
cp "$root/constraints.txt" .
sed "s/^python=.*/python=$python_version/" "$here/setup.sh" >examples/cluster/setup.sh
sed -e 's/YOU/root/' -e 's/ray start/ray start --num-cpus=1 --object-store-memory=200000000/' \
  "$here/machines.yaml" >cluster.yaml
await "The head answers." listens $net.2 22
ray up --yes --no-config-cache cluster.yaml >up.log 2>&1 </dev/null || { cat up.log; exit 1; }
say "The cluster is up."

# The run has time to spare. It is stopped once all has happened, and then ends with fewer minutes.
settings=(game=oware 'teacher.hidden=[16]' run.dir=s3://runs/oware student.candidates=1 export.games=20
  export.ms=1 gate.games=64 gate.rating_games=16 gate.reference_games=8)
{ ray submit cluster.yaml "$here/train.py" -- "${settings[@]}" minutes=8 || true; touch ended; } \
  >train.log 2>&1 </dev/null &

# shows PATTERN: whether the run has printed it since the last `mark`.
mark() { seen=$(wc -l <train.log); }
shows() { tail -n "+$((seen + 1))" train.log | grep -a -- "$1" >/dev/null; }
seen=0
await "The run goes on without MLflow." shows 'MLflow is behind'
start_mlflow
await "Both nodes play." shows 'busy: 2 workers'

mark
ip link set worker down
await "The worker is cut off, and its job is taken over." shows 'A worker died'
ip link set worker up

mark
kill -9 $store
await "The store is down, and the run waits." shows 'Waiting for the store'
start_store
await "The run goes on." shows 'busy:'
mark
await "The worker is back." shows 'busy: 2 workers'

pocketzero train "${settings[@]}" minutes=8 >second.log 2>&1 || true
await "A second trainer is refused." grep -q 'Another pocketzero is working' second.log

await "MLflow is up." listens $net.1 5000
kill -9 "$(pgrep -f '^python.* /run/own/home/train.py')"
until [ -e ended ]; do sleep 0.2; done
rm ended
say "The driver is killed."

ray dashboard cluster.yaml >dashboard.log 2>&1 </dev/null &
await "The dashboard is forwarded." listens 127.0.0.1 8265
mkdir -p job
RAY_AUTH_MODE=token ray job submit --address http://127.0.0.1:8265 --working-dir job -- \
  pocketzero train "${settings[@]}" minutes=0.5 >job.log 2>&1 || { tail -n 30 job.log; exit 1; }
say "A job has waited out the lease, and made the bot."

match='pocketzero match oware mcts random --games 16 --evals 3 --save'
ray exec --tmux cluster.yaml "$match games --cluster auto && mv games there.jsonl" \
  >match.log 2>&1 </dev/null
$match here.jsonl >>match.log 2>&1
fetch() { sleep 5 && ray rsync-down cluster.yaml "$1" "$1" >>match.log 2>&1 </dev/null; }
await "A match in tmux has ended, and its games are fetched." fetch there.jsonl
cmp <(sort here.jsonl) <(sort there.jsonl)
say "A match has the same games on the cluster as here."

python - <<'PYTHON'
from pathlib import Path

from mlflow import MlflowClient

from pocketzero.storage.folder import Folder

folder, client = Folder.open("s3://runs/oware"), MlflowClient()
Path("bot.cpp").write_bytes(folder.read("bot.cpp"))
Path("first.safetensors").write_bytes(folder.read("nets/000000.safetensors"))
(mirror,) = client.search_runs([client.get_experiment_by_name("oware").experiment_id])
steps = sorted(metric.step for metric in client.get_metric_history(mirror.info.run_id, "loss"))
assert steps == list(range(1, len(folder.read_json("run.json")["history"]) + 1)), steps
assert mirror.info.status == "FINISHED"
assert "bot.cpp" in {artifact.path for artifact in client.list_artifacts(mirror.info.run_id)}
PYTHON
kill -- -$mlflow
say "MLflow has every iteration and the bot. It is $PWD/bot.cpp."

ray down --yes cluster.yaml >down.log 2>&1 </dev/null
say "The cluster is down."
