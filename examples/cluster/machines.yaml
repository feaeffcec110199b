# Machines of your own, which reach each other and have Python 3.11, g++ and rsync.
# docs/clusters.md has the steps. Fill in the addresses and the user.
cluster_name: pocketzero

provider:
  type: local
  head_ip: 192.0.2.2  # It keeps the run, so give it the disk, and the GPU if there is one.
  worker_ips: [192.0.2.3]

auth:
  ssh_user: YOU
  ssh_private_key: ~/.ssh/id_ed25519

file_mounts:
  ~/pocketzero/dist: dist  # From `python -m build --wheel`.
  ~/.ray/auth_token: ~/.ray/auth_token  # From `ray get-auth-token --generate`.

setup_commands:
  - test -d ~/pocketzero/env || python3 -m venv ~/pocketzero/env
  - grep -q pocketzero/env ~/.bashrc || echo '. ~/pocketzero/env/bin/activate' >> ~/.bashrc
  - pip install --quiet "$(ls ~/pocketzero/dist/*.whl)[cluster]"
  - pip install --quiet --force-reinstall --no-deps ~/pocketzero/dist/*.whl

# `ray stop` ends every Ray on a machine. Workers of this provider join only the first autoscaler.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_AUTH_MODE=token RAY_enable_autoscaler_v2=0 ray start --head --port=6379
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379
