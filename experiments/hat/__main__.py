"""A two-layer controller learns, through the simulation's gradients, to put a hat on a head."""

import math
import warnings

import numpy as np

import slipstick
from experiments.hat import descent
from experiments.hat.task import HAT, WORN, Progress, load_scene, play, random_start
from experiments.study import Study, print_table
from experiments.surfaces import Surface, circle

study = Study("hat", __doc__, "hat/scene.toml", {"ppo": "also trains PPO, for this many simulation steps"})
warnings.simplefilter("ignore", slipstick.SlipstickWarning)
scene = load_scene(study.folder)
updates, batch, checked, trials = (45, 2, 3, 3) if study.short else (120, 4, 9, 100)

progress = {"gradient": Progress(scene, checked)}
policies = {"gradient": descent.train(scene, updates, batch, progress["gradient"])}
if study.counts["ppo"] > 0:
    from experiments.hat import ppo

    progress["PPO"] = Progress(scene, checked)
    policies["PPO"] = ppo.train(scene, study.counts["ppo"], progress["PPO"])

chance = np.random.default_rng(3)
starts = [scene.with_values(random_start(chance)) for _ in range(trials)]
unseen = {name: [play(policy, start) for start in starts] for name, policy in policies.items()}
successes = {name: sum(episode.succeeded for episode in episodes) for name, episodes in unseen.items()}
print_table(
    ["Learner", "Training steps", "New starts", "Successes", "Median distance (mm)"],
    [
        [
            name,
            progress[name].losses[-1][0],
            trials,
            successes[name],
            1e3 * np.median([e.distance for e in runs]),
        ]
        for name, runs in unseen.items()
    ],
)
if "PPO" in progress:
    shared = max(min(loss for _, loss in own.losses) for own in progress.values())
    print()
    print_table(
        ["Least loss that both reach (m²)", "Steps by the gradient", "Steps by PPO"],
        [[shared, *(own.steps_to(shared) for own in progress.values())]],
    )

study.add_panel(
    "set logscale xy; set format xy '10^{%T}'; set xlabel 'Simulation steps'; set ylabel 'Loss (m²)'\n"
    "set key bottom left samplen 2 reverse Left",
    {name: own.losses for name, own in progress.items()},
)
head = Surface.tube(
    [circle(0.087 * math.sin(k / 4), -0.087 * math.cos(k / 4), 20) for k in range(1, 13)], (0, 0.087, 0)
)
for step in (0, -1):
    shown = Surface((WORN + unseen["gradient"][0].errors[step]).tolist(), HAT.faces) + head
    study.add_picture(
        shown.picture("A new start" if step == 0 else "Its end", 0, 12, (-0.4, 0.4, -0.15, 0.45))
    )
study.draw(3, (350, 320))
losses = [loss for _, loss in progress["gradient"].losses]
if losses[-1] > losses[0] / 20 or (not study.short and successes["gradient"] < 0.9 * trials):
    raise SystemExit("the controller has not learnt the task")
