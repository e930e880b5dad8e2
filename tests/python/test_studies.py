import math
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import slipstick

COS, SIN = math.cos(math.radians(25)), math.sin(math.radians(25))
REACH = 9.81e-4 * 20 * 21 / 2  # Backward Euler's distance in 20 steps, for each unit of acceleration over g.


def test_gradient_and_fit_have_their_closed_forms(block):
    found = slipstick.gradient(block, ["mu"])
    assert found.gradient["mu"] == pytest.approx(-2 * REACH**2 * (SIN - 0.3 * COS) * COS, rel=1e-4)
    fitted = slipstick.fit(
        block.with_values({"loss.targets.0.value": REACH * (SIN - 0.2 * COS)}), "mu", bounds={"mu": (0, None)}
    )
    assert fitted.scene.parameters["mu"] == pytest.approx(0.2, rel=1e-4)
    assert pickle.loads(pickle.dumps(fitted)).parameters == fitted.parameters


def test_a_run_writes_files_and_a_scene_repeats_itself(block, tmp_path):
    result = slipstick.run(block, output=tmp_path / "é out")
    again = slipstick.run(slipstick.Scene.load(tmp_path / "é out/scene.toml"))
    np.testing.assert_array_equal(result.history["block.x"], again.history["block.x"])
    assert result.summary["bodies"]["block"]["outcome"] == "slide"
    assert pickle.loads(pickle.dumps(block)) == block


def check_sweep(executor, block):
    frictions = [0.1, 0.2, 0.3]
    results = executor.map(slipstick.run, [block.with_values(mu=mu) for mu in frictions])
    ends = [result.history["block.x"][-1] for result in results]
    assert ends == pytest.approx([REACH * (SIN - mu * COS) for mu in frictions], rel=1e-4)
    with pytest.raises(slipstick.InputError, match="friction"):
        executor.submit(slipstick.run, block.with_values(mu=-1)).result()


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_a_sweep_runs_on_an_executor(block, kind):
    with kind(2) as executor:
        check_sweep(executor, block)


def test_a_sweep_runs_on_dask(block):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        check_sweep(client.get_executor(), block)


@pytest.mark.parametrize(
    "work",
    [slipstick.run, lambda scene: slipstick.gradient(scene, "mu"), lambda scene: slipstick.fit(scene, "mu")],
)
def test_ctrl_c_from_another_thread_stops_the_work(block, work):
    # That thread can only run if the GIL is free, and the work itself would take minutes.
    def interrupt():
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        work(block.with_values({"time.duration": 1e5, "angle": 0}))
    thread.join()
    signal.signal(signal.SIGINT, handler)
