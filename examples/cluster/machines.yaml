# Machines of your own, which reach each other and have python3 with venv, g++, rsync and tmux.
# docs/clusters.md has the steps. Fill in the addresses and the user.
cluster_name: pocketzero
auth_mode: token  # `ray up` makes a token, and gives it to the nodes.

provider:
  type: local
  head_ip: 192.0.2.2  # It keeps the run, so give it the disk, and the GPU if there is one.
  worker_ips: [192.0.2.3]

auth:
  ssh_user: YOU
  ssh_private_key: ~/.ssh/id_ed25519

file_mounts:
  ~/pocketzero/dist: dist  # From `pip wheel --no-deps --wheel-dir dist .`
  ~/pocketzero/constraints.txt: constraints.txt
  ~/pocketzero/setup.sh: examples/cluster/setup.sh

setup_commands:
  - bash ~/pocketzero/setup.sh

# `ray stop` ends every Ray on a machine. Workers of this provider join only the first autoscaler.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
