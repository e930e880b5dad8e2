"""`view` in a real window under Xvfb, driven by xdotool, and `render` without a display."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(os.environ["SLIPSTICK"])
HEADLESS = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
WIDTH, HEIGHT = 400, 300

# Nothing moves unless it is pulled, and the camera looks along -z at the body's middle.
AT_REST = """
world.gravity = [0, 0, 0]
time = { step = 0.01, duration = 0.1 }
"""
CLOTH = """
realtime.iterations = 20
[cloths.sheet]
grid = { size = [0.4, 0.4], cells = [8, 8] }
rotate = { axis = [1, 0, 0], degrees = 90 }
thickness = 0.001
material = { model = "springs", density = 400, structural = 20, shear = 10, bend = 5 }
damping.mass = 10
"""
SOLID = """
[solids.block]
box = { size = [0.4, 0.4, 0.1], cells = [2, 2, 1] }
material = { young = 1e6, poisson = 0.3, density = 100 }
damping.mass = 10
"""


def slipstick(*words, **environment):
    return subprocess.run(
        [PROGRAM, *map(str, words)], env=HEADLESS | environment, capture_output=True, text=True, check=False
    )


def pixels(*source, width=WIDTH, height=HEIGHT):
    """By picture, row, column and colour."""
    command = ["ffmpeg", "-loglevel", "error", *source, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(int)


def blue(picture):
    """The rows and columns where the first body is."""
    return np.nonzero(picture[..., 2] > picture[..., 0] + 50)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Screen:
    def __init__(self, number, picture):
        self.name = f":{number}"
        self.picture = picture
        self.viewer = None

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=HEADLESS | {"DISPLAY": self.name}, check=True)

    def look(self):
        return pixels("-f", "xwd_pipe", "-i", self.picture, "-frames:v", "1")[0]

    def open(self, *words):
        command = [PROGRAM, "view", *words, "--size", f"{WIDTH}x{HEIGHT}", "--camera", "0,0", "--json"]
        self.viewer = subprocess.Popen(command, env=HEADLESS | {"DISPLAY": self.name}, stdout=subprocess.PIPE)
        wait_for(lambda: len(blue(self.look())[0]) > 1000)
        self.do("mousemove", WIDTH // 2, HEIGHT // 2)

    def close(self):
        self.do("key", "q")
        printed, _ = self.viewer.communicate(timeout=60)
        assert self.viewer.returncode == 0
        return json.loads(printed)


@pytest.fixture
def screen(tmp_path):
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nocursor",
        "-fbdir",
        tmp_path,
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        f"{WIDTH}x{HEIGHT}x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        own = Screen(int(server.stdout.readline()), tmp_path / "Xvfb_screen0")
        yield own
        if own.viewer:
            own.viewer.kill()
        server.terminate()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A sheet that moves 0.4 m to the right in five frames."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "a.toml").write_text(AT_REST + CLOTH)
    settings = ["cloths.sheet.velocity=[4, 0, 0]", "cloths.sheet.damping.mass=0", "output.fps=40"]
    done = slipstick("run", folder / "a.toml", "-o", folder / "out", *(f"--set={text}" for text in settings))
    assert done.returncode == 0, done.stderr
    return folder / "out"


@pytest.mark.parametrize("body", [CLOTH, SOLID], ids=["cloth", "solid"])
def test_a_drag_pulls_the_body_while_time_goes_on(screen, tmp_path, body):
    (tmp_path / "a.toml").write_text(AT_REST + body)
    screen.open(tmp_path / "a.toml")
    columns = blue(screen.look())[1]
    metres_of_pixel = 0.4 / np.ptp(columns)
    screen.do("mousedown", 1, "mousemove_relative", 30, 0, "mousemove_relative", 30, 0)
    places = []

    def has_arrived():
        places.append(blue(screen.look())[1].mean())
        return places[-1] > columns.mean() + 50 and len(places) > 3 and np.ptp(places[-4:]) < 2

    wait_for(has_arrived)
    screen.do("mouseup", 1)
    report = screen.close()
    assert report["centre"][0] == pytest.approx(60 * metres_of_pixel, rel=0.3)
    assert report["time"] > 0.1
    assert report["pictures"] <= 60 * report["seconds"] + 2


def test_a_drag_beside_the_body_orbits_and_the_keys_step_and_restyle(screen, tmp_path):
    (tmp_path / "a.toml").write_text(AT_REST + CLOTH)
    screen.open(tmp_path / "a.toml", "--paused", "--fps", "120")
    plain = screen.look()
    for key, presses in (("w", 1), ("s", 1), ("f", 1), ("c", 2)):
        screen.do("key", key)
        wait_for(lambda: (screen.look() != plain).any(axis=2).mean() > 0.02)
        screen.do("key", *[key] * presses)
        wait_for(lambda: (screen.look() == plain).all())
    screen.do("key", "Right", "key", "Right")
    screen.do("mousemove", 10, 100, "mousedown", 1, "mousemove", 130, 100, "mouseup", 1)
    wait_for(lambda: len(blue(screen.look())[0]) < 0.7 * len(blue(plain)[0]))
    report = screen.close()
    assert report["time"] == pytest.approx(0.02)
    assert report["centre"] == pytest.approx([0, 0, 0], abs=1e-6)


def test_results_play_back_frame_by_frame(screen, results):
    screen.open(results, "--paused")
    start = blue(screen.look())[1]
    screen.do("key", *["Right"] * 6, "Left", "Left")
    wait_for(lambda: abs(blue(screen.look())[1].mean() - start.mean() - np.ptp(start) / 2) < 3)
    report = screen.close()
    assert (report["time"], report["centre"][0]) == pytest.approx((0.05, 0.2), abs=1e-5)


@pytest.mark.parametrize("name", ["strip.png", "film.gif", "film.mp4"])
def test_render_shows_the_whole_motion_from_one_camera(results, tmp_path, name):
    more = ["--strip", 5] if name == "strip.png" else []
    done = slipstick("render", results, "-o", tmp_path / name, "--size", "200x120", "--camera", "0,0", *more)
    assert done.returncode == 0, done.stderr
    film = pixels("-i", tmp_path / name, width=1000 if more else 200, height=120)
    columns = [blue(picture)[1] for picture in (np.split(film[0], 5, axis=1) if more else film)]
    assert len(columns) == 5
    assert columns[0].min() > 0 and columns[-1].max() < 199
    # It moves by its own width.
    assert columns[-1].mean() - columns[0].mean() == pytest.approx(np.ptp(columns[0]), abs=3)


def test_what_is_missing_is_named(results, tmp_path):
    for words, environment, remedy in (
        (["view", "swing"], {}, "DISPLAY"),
        (["render", results], {"PATH": str(tmp_path)}, "xvfb"),
        (["render", results, "-o", tmp_path / "a.gif"], {"PATH": str(tmp_path)}, "ffmpeg"),
        (["render", results, "-o", tmp_path / "a.jpg"], {}, ".png"),
        (["render", results, "--colour", "stres"], {}, "'stress'"),
        (["render", results, "--time", "5"], {}, "0.1 s"),
        (["render", tmp_path], {}, "no frames"),
    ):
        done = slipstick(*words, **environment)
        assert done.returncode == 2 and remedy in done.stderr, words
    assert not list(tmp_path.iterdir())
