"""NIST's nonlinear regression problems, from the model alone with no starting values.

The argument is a folder that holds `nist_certified.csv` and `nist/NAME.csv`. A problem is solved when the
constants match the certified ones to 6 digits, and their standard errors to 3, in any equivalent order.
Further arguments are the number of seeds, and a loss in place of "squared".
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from eqsift import SymbolicRegressor, read_table
from scipy.optimize import linear_sum_assignment


def numbers(text):
    return np.array([float(item.split(":")[1]) for item in text.split()])


def digits(found, certified):
    return -np.log10(np.maximum(np.abs(found / certified - 1), 1e-11))


folder, seeds = Path(sys.argv[1]), range(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
loss = sys.argv[3] if len(sys.argv) > 3 else "squared"
solved, slowest = np.zeros(len(seeds), int), 0.0
problems = list(csv.DictReader((folder / "nist_certified.csv").open()))
for problem in problems:
    X, y = read_table(folder / "nist" / f"{problem['name']}.csv").split()
    line = f"{problem['name']:9}"
    for seed in seeds:
        began = time.process_time()
        model = SymbolicRegressor(template=problem["formula"], loss=loss, random_state=seed, n_jobs=1).fit(
            X, y
        )
        seconds = time.process_time() - began
        values, errors = (np.array([*part.values()]) for part in (model.constants_, model.standard_errors_))
        agreement = digits(values[None], numbers(problem["certified"])[:, None])
        rows, order = linear_sum_assignment(agreement, maximize=True)
        of_values, of_errors = (
            agreement[rows, order].min(),
            digits(errors[order], numbers(problem["std_dev"])).min(),
        )
        is_solved = of_values >= 6 and of_errors >= 3
        solved[seed] += is_solved
        slowest = max(slowest, seconds)
        line += f" | {of_values:4.1f} {of_errors:4.1f} {seconds:5.2f} s {'    ' if is_solved else 'MISS'}"
    print(line, "" if is_solved else model.noise_, flush=True)
print(f"solved, for each seed: {solved.tolist()} of {len(problems)}; slowest {slowest:.2f} s of CPU")
