"""A cluster of two nodes, and the files that describe clusters."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import pytest
import yaml

from support import ROOT, WAITS, needs, run_json

EXAMPLES = ROOT / "examples" / "cluster"


@WAITS
def test_ray_up_and_ray_submit_train_a_bot_through_every_outage(tmp_path):
    needs("weed", "sshd", "rsync", "tmux", "ip", "unshare")
    if os.getuid() and not os.environ.get("CI"):
        pytest.skip("needs root")
    subprocess.run([EXAMPLES / "rehearse.sh", tmp_path], check=True, timeout=700)
    players = "bot.cpp", "first.safetensors"
    (result,) = run_json("match", "oware", *players, "--games", 30, "--ms", 2)
    assert result["score"] > 0.75


@pytest.mark.parametrize("name", ["machines.yaml", "aws.yaml"])
def test_a_cluster_file_fits_rays_schema(name):
    schema = json.loads(
        (Path(find_spec("ray").origin).parent / "autoscaler/ray-schema.json").read_text()
    )
    jsonschema.validate(yaml.safe_load((EXAMPLES / name).read_text()), schema)


def test_no_aws_node_gets_rays_default_image():
    """That is an Ubuntu 18.04, whose compiler and driver are too old."""
    types = yaml.safe_load((EXAMPLES / "aws.yaml").read_text())["available_node_types"]
    images = {node["node_config"].get("ImageId") for node in types.values()}
    assert len(images) == 1
    assert images.isdisjoint({None, "", "latest_dlami"})


def test_the_docker_files_are_sound_and_have_no_secret_or_open_port():
    needs("docker-compose")
    subprocess.run(
        [Path(sys.executable).with_name("hadolint"), ROOT / "docker/Dockerfile"], check=True
    )
    command = ["docker-compose", "--env-file", os.devnull, "-f", ROOT / "docker/compose.yaml"]
    command += ["--profile", "gpu", "config"]
    secrets = dict.fromkeys(("RAY_AUTH_TOKEN", "S3_USER", "S3_PASSWORD"), "given")
    for missing in secrets:
        refused = subprocess.run(
            command, env=os.environ | secrets | {missing: ""}, capture_output=True
        )
        assert missing in refused.stderr.decode()
    services = yaml.safe_load(subprocess.check_output(command, env=os.environ | secrets))[
        "services"
    ]
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", ())} == {
        "127.0.0.1"
    }
    assert {
        services[name]["environment"]["RAY_AUTH_MODE"] for name in ("head", "worker", "learner")
    } == {"token"}
