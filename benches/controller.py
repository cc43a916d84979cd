"""Simulations and seconds that each strategy needs to tune the controller of examples/controller.py."""

import runpy
import time
from pathlib import Path

import numpy as np
from eqsift import evolve

example = runpy.run_path(Path(__file__).parents[1] / "examples" / "controller.py")
problem, SEEDS = example["Controller"](), 10

for name, strategy in example["STRATEGIES"].items():
    began = time.process_time()
    results = [
        evolve(problem, target_loss=example["GOOD_ENOUGH"], random_state=seed, **strategy)
        for seed in range(SEEDS)
    ]
    simulations = [result.n_evaluations for result in results]
    print(
        f"{name:>22}: {sum(result.stop_reason == 'exact' for result in results)}/{SEEDS} reach the goal;"
        f" mean {np.mean(simulations):,.0f} simulations ({min(simulations):,} to {max(simulations):,}),"
        f" {(time.process_time() - began) / SEEDS:.2f} s"
    )
