# AWS: a head with a GPU for the learner, and 256 spot cores that play and may be taken away.
# docs/clusters.md has the steps. The machines cost money until `ray down`.
cluster_name: pocketzero
max_workers: 4

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

# With no ImageId, Ray takes its region's Deep Learning image, which has the GPU's driver and g++.
head_node_type: learner
available_node_types:
  learner:
    resources: {CPU: 0, GPU: 1}  # Its cores are left to the driver, the learner and distillation.
    node_config:
      InstanceType: g6.4xlarge
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 400, VolumeType: gp3}}]
  players:
    min_workers: 4  # One that is taken away is replaced.
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: c7a.16xlarge
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3}}]

file_mounts:
  ~/pocketzero/dist: dist  # From `python -m build --wheel`.
  ~/.ray/auth_token: ~/.ray/auth_token  # From `ray get-auth-token --generate`.

setup_commands:
  - test -d ~/pocketzero/env || { pip install --quiet uv && uv venv --seed --python 3.11 ~/pocketzero/env; }
  - grep -q pocketzero/env ~/.bashrc || echo '. ~/pocketzero/env/bin/activate' >> ~/.bashrc
  - pip install --quiet boto3 "$(ls ~/pocketzero/dist/*.whl)[cluster]"
  - pip install --quiet --force-reinstall --no-deps ~/pocketzero/dist/*.whl

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_AUTH_MODE=token ray start --head --port=6379 --object-manager-port=8076
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
