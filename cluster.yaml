# An autoscaling cluster of spot instances on AWS. From the root of this checkout:
#
#   ray up cluster.yaml
#
# First put an image and your own security group below, and make the head's instance profile:
# docs/cluster.md has the commands.
# Every key that Ray would fill with an unsafe default is given here, even where it is empty.

cluster_name: symsweep
max_workers: 8
upscaling_speed: 1.0
idle_timeout_minutes: 5
auth_mode: token  # `ray up` makes a token, and sends it to every node

provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a,us-west-2b,us-west-2c
  cache_stopped_nodes: false  # a stopped node's disk would go on costing money

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 }  # it holds the driver and the results, and makes no runs
    node_config:
      InstanceType: m6a.xlarge
      # Ubuntu 24.04. Ray's default image is too old for PyArrow's wheels.
      ImageId: &image ami-REPLACE-ME
      BlockDeviceMappings: [{ DeviceName: /dev/sda1, Ebs: { VolumeSize: 200 } }]
      # Without a group of yours, Ray makes one that opens SSH to the whole world.
      SecurityGroupIds: &groups [sg-REPLACE-ME]
      # Without a profile of yours, Ray gives the head full access to EC2 and S3.
      IamInstanceProfile: { Name: symsweep-head }
  spot:
    resources: {}
    min_workers: 0
    max_workers: 8
    node_config:
      InstanceType: c6a.4xlarge  # x86-64, so that rows equal those of other x86-64 machines
      ImageId: *image
      BlockDeviceMappings: [{ DeviceName: /dev/sda1, Ebs: { VolumeSize: 30 } }]
      InstanceMarketOptions: { MarketType: spot }
      SecurityGroupIds: *groups

# Only the source: no results, no data and no secrets from the folder.
file_mounts:
  ~/symsweep/pyproject.toml: ./pyproject.toml
  ~/symsweep/README.md: ./README.md
  ~/symsweep/engine: ./engine
  ~/symsweep/sweep: ./sweep
  ~/symsweep/sweeps: ./sweeps
rsync_exclude: ["**/__pycache__", "**/results", "**/.env"]

# The head notes the versions that it installed, and each worker installs exactly those.
cluster_synced_files: [~/symsweep-versions.txt]

setup_commands:
  - cloud-init status --wait; sudo apt-get update -q
  - sudo apt-get -o DPkg::Lock::Timeout=300 install -q -y --no-install-recommends python3-pip
  - test -x ~/tools/bin/uv || python3 -m pip install --target ~/tools uv
  # Ray needs the same Python on all nodes, to the patch level.
  - test -d ~/venv || ~/tools/bin/uv venv --python 3.11.13 ~/venv
  - grep -q venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:$PATH' >> ~/.bashrc
head_setup_commands:
  - ~/tools/bin/uv pip install --python ~/venv --editable ~/symsweep boto3
  - ~/tools/bin/uv pip freeze --python ~/venv --exclude-editable > ~/symsweep-versions.txt
worker_setup_commands:
  - ~/tools/bin/uv pip install --python ~/venv --editable ~/symsweep -r ~/symsweep-versions.txt

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_USAGE_STATS_ENABLED=0 ray start --head --port=6379 --num-cpus=0
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1
    --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_USAGE_STATS_ENABLED=0 ray start --address=$RAY_HEAD_IP:6379
    --disable-usage-stats
