"""What the inverse tasks share: a fit with its table and its panel."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from experiments.study import Settings, Study, print_table, read_table

Bounds = Mapping[str, tuple[float, float]]
LOSS_AXES = "set logscale y; set format y '10^{%T}'; set xlabel 'Simulations'; set ylabel 'Least loss (m²)'"
OPTIMISERS = {"lbfgs": "L-BFGS", "bobyqa": "BOBYQA", "subplex": "Subplex"}


def fit(study: Study, name: str, settings: Settings, bounds: Bounds, *options: str) -> list[dict[str, Any]]:
    """Each optimiser's outcome, with the `curve` of its least loss."""
    limits = [word for key, (low, high) in bounds.items() for word in ("--bounds", f"{key}={low}:{high}")]
    found = study.call("fit", name, settings, "--wrt", ",".join(bounds), *limits, *options)
    for warning in found["warnings"]:
        print(f"{name}: {warning}")
    rows = read_table(study.folder / name / "fit.csv")
    outcomes = [found, *found.get("compared", [])]
    for outcome in outcomes:
        losses = [float(row["loss"] or math.inf) for row in rows if row["optimiser"] == outcome["optimiser"]]
        outcome["curve"] = list(enumerate(itertools.accumulate(losses, min), 1))
    return outcomes


def compare(study: Study, outcomes: list[dict[str, Any]]) -> None:
    columns = ["optimiser", "simulations", "first_loss", "loss", "ending"]
    print_table(
        ["Optimiser", "Simulations", "First loss", "Least loss", "Ending"],
        [[outcome[column] for column in columns] for outcome in outcomes],
    )
    curves = {OPTIMISERS[outcome["optimiser"]]: outcome["curve"] for outcome in outcomes}
    study.add_panel(f"{LOSS_AXES}; set logscale x; set key bottom right samplen 2", curves)
