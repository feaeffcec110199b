# AWS: a head with a GPU for the learner, and 256 spot cores that play and may be taken away.
# docs/clusters.md has the steps. Fill in the ImageId. The machines cost money until `ray down`.
cluster_name: pocketzero
auth_mode: token  # `ray up` makes a token, and gives it to the nodes.
max_workers: 4

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: learner
available_node_types:
  learner:
    resources: {CPU: 0, GPU: 1}  # Its cores are left to the driver, the learner and distillation.
    node_config:
      InstanceType: g6.4xlarge
      # AWS's present Ubuntu 24.04 with NVIDIA's driver, which must be 580 or later. Look it up with:
      #   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text --name \
      #     /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      ImageId: &image FILL-IN
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 400, VolumeType: gp3}}]
  players:
    min_workers: 4  # One that is taken away is replaced.
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: c7a.16xlarge
      ImageId: *image
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3}}]

file_mounts:
  ~/pocketzero/dist: dist  # From `pip wheel --no-deps --wheel-dir dist .`
  ~/pocketzero/constraints.txt: constraints.txt
  ~/pocketzero/setup.sh: examples/cluster/setup.sh

setup_commands:
  - >-  # A machine that has just started may still be updating itself, with apt locked.
    for attempt in $(seq 30); do sudo apt-get update -qq && break; sleep 10; done;
    sudo DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o DPkg::Lock::Timeout=600
    g++ python3-venv tmux
  - bash ~/pocketzero/setup.sh

head_setup_commands: []  # Ray's default installs boto3, which pocketzero brings.

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
