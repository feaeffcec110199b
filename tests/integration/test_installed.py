"""The product as a user gets it: installed outside the checkout, and silent on the network."""

import ipaddress
import json
import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, TINY, needs, run, run_json

# In its own network namespace, so that a regression cannot reach anything. A veth pair gives it an
# outside address and a default route, as a user's machine has.
ISOLATED = """
ip link set lo up && ip link add inner type veth peer name outer &&
ip address add 192.0.2.2/24 dev inner && ip link set inner up && ip link set outer up &&
ip route add default via 192.0.2.1 && exec "$@"
"""


def install(source, target):
    """Into an environment that borrows our dependencies, but cannot see the checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", target], check=True)
    pip = [sys.executable, "-m", "pip", "--python", target / "bin/python", "install", "-q"]
    (packages,) = target.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    flags = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([*pip, *flags, source], check=True)
    where = [target / "bin/python", "-c", "import pocketzero.engine as e; print(e.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(target))
    return str(target / "bin/pocketzero")


def test_a_git_url_installs_a_working_product(tmp_path):
    needs("git")
    unwanted = shutil.ignore_patterns(".git", ".venv", "build", "runs", ".*_cache")
    shutil.copytree(ROOT, "source", symlinks=True, ignore=unwanted)
    for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd="source", check=True, capture_output=True)
    command = [install(f"git+{(tmp_path / 'source').as_uri()}", tmp_path / "env")]
    assert run_json("analyse", "oware", "--evals", 100, command=command)[0]["move"] in "012345"
    assert "learner:" in run("train", "--settings", command=command).stdout
    assert "verified" in run("export", "oware", command=command).stdout
    ask = "from pocketzero.pipeline.plan.provenance import present_commit; print(present_commit())"
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd="source", text=True)
    assert run("-c", ask, command=[tmp_path / "env/bin/python"]).stdout == commit


def test_a_default_run_from_a_wheel_stays_on_loopback(tmp_path):
    needs("strace", "ip", "unshare")
    isolate = ["unshare", "--map-root-user", "--net", "sh", "-c", ISOLATED, "sh"]
    if subprocess.run([*isolate, "true"]).returncode and not os.environ.get("CI"):
        pytest.skip("needs network namespaces")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True)
    program = install(next(Path("dist").glob("*.whl")), tmp_path / "env")
    calls = "trace=bind,connect,listen,sendto,sendmsg,sendmmsg"
    trace = ["strace", "-f", "-qq", "--seccomp-bpf", "-s0", "-e", calls, "-o", "trace"]
    Path("home").mkdir()
    home = {"HOME": str(tmp_path / "home")}
    small = ["game=oware", "teacher.hidden=[16]", "iterations=2", *TINY]
    run("train", *small, command=[*isolate, *trace, program], env=home)

    summary = json.loads(Path("runs/oware/summary.json").read_text())
    assert summary["bot"]["characters"] <= 100_000
    assert Path("runs/mlflow.db").exists()
    assert not list(Path("home").glob("*ray*"))
    address = re.compile(r'(\w+)\(.*?htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"')
    seen = address.findall(Path("trace").read_text())
    assert {call for call, _, _ in seen} >= {"bind", "connect"}
    assert [entry for entry in seen if not is_loopback(entry[2])] == []


def is_loopback(text):
    return ipaddress.ip_address(text.removeprefix("::ffff:")).is_loopback
