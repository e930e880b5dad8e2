"""The installed wheel. `.ci/wheel` runs this with that environment's interpreter."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import pytest

import slipstick

COMMAND = Path(sys.executable).parent / "slipstick"
# What the manylinux standard lets a wheel expect of every system.
SYSTEM = re.compile(
    r"linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z|expat|anl|mvec|atomic)\.so"
)


def command(folder, *words, **environment):
    return subprocess.run(
        [COMMAND, *words],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_it_holds_its_libraries():
    binaries = [
        file.locate() for file in files("slipstick") if re.search(r"_core.*\.so$|scripts/", str(file))
    ]
    assert len(binaries) == 2
    for binary in binaries:
        lines = subprocess.run(
            ["ldd", binary], capture_output=True, text=True, check=True
        ).stdout.splitlines()
        assert [line for line in lines if "slipstick.libs/" not in line and not SYSTEM.search(line)] == []
        assert not any("libmpi" in line for line in lines)


def test_it_holds_its_types_and_licences():
    names = {file.name: file for file in files("slipstick")}
    assert {"py.typed", "_core.pyi", "LICENSE", "NOTICE", "GPL-3", "libcgal-dev", "nanobind"} <= set(names)
    # These two lie outside /usr, where a search by the library's path misses their packages.
    assert {"liblzma5", "libcom-err2"} <= set(names)
    assert "AFFERO" in names["libtet1.5"].read_text().upper()


def test_the_command_gives_what_python_gives(tmp_path):
    done = command(tmp_path, "run", "incline", "--set", "time.duration=0.1", "-o", "run")
    assert done.returncode == 0, done.stderr
    own = slipstick.run(slipstick.Scene.load("incline").with_values({"time.duration": 0.1}))
    stored = slipstick.Result.load(tmp_path / "run")
    assert stored.history["block.x"] == pytest.approx(own.history["block.x"], rel=1e-12)


def test_the_command_sweeps_and_finds_modes(tmp_path):
    sweep = ["sweep", "incline", "--vary", "mu=0.1,0.9", "--set", "time.duration=0.1"]
    assert command(tmp_path, *sweep, "-o", "sweep").returncode == 0
    assert len((tmp_path / "sweep/sweep.csv").read_text().splitlines()) == 3
    assert json.loads(command(tmp_path, "modes", "cantilever", "--json").stdout)["frequencies"][0] > 0

    launched = command(tmp_path, *sweep, "-o", "launched", OMPI_COMM_WORLD_SIZE="2")
    assert (launched.returncode, "built without MPI" in launched.stderr) == (2, True)
    viewed = command(tmp_path, "render", "sweep", PATH=str(COMMAND.parent))
    assert (viewed.returncode, "wheel has no viewer" in viewed.stderr) == (2, True)
