"""What the launcher says where it cannot install the packages. Scripts stand in for apt."""

import shutil
import subprocess
from pathlib import Path

import pytest

LAUNCHER = Path(__file__).resolve().parent.parent / "slipstick"


def launch(folder, scripts):
    for tool in ("awk", "dirname", "env", "grep", "readlink", "sh"):
        (folder / tool).symlink_to(shutil.which(tool))
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    command = [shutil.which("bash"), LAUNCHER, "--version"]
    return subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True, check=False)


APT = {"sudo": 'exec "$@"', "dpkg-query": "", "dpkg": '[ "$2" != 3.22.1 ]', "apt-get": '[ "$1" = update ]'}


@pytest.mark.parametrize(
    ("scripts", "cause"),
    [
        ({}, "no apt"),
        (APT | {"apt-cache": "echo '  Candidate: 3.22.1'"}, "it has CMake 3.22.1"),
        (APT | {"apt-cache": "echo '  Candidate: 3.28.3'"}, "As root, run: apt-get install g++"),
    ],
)
def test_it_names_the_cause_and_the_conda_environment(tmp_path, scripts, cause):
    done = launch(tmp_path, scripts)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "conda env create -f environment.yml" in done.stderr
