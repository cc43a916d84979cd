"""The Feynman laws with their units, by the race's judge, on one thread.

The folder holds `laws/feynman.csv`, `feynman_units.csv` and `feynman_outputs.csv`.
"""

import argparse
import csv
import re
import sys
import time
from pathlib import Path

import numpy as np
from eqsift import SymbolicRegressor

sys.path.insert(0, str(Path(__file__).parent / "race"))
import judge
import suites

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--seconds", type=float, default=10)
parser.add_argument("--evaluations", type=float, help="a budget in place of the time, for a busy machine")
parser.add_argument("--noise", type=float, default=0)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--only", default="", help="a pattern for the laws' names")
parser.add_argument("--without-units", action="store_true")
args = parser.parse_args()


def rows(name):
    return list(csv.DictReader((args.data / name).open()))


# The table's base units are independent, and its T is a temperature.
BASE = {"m": "m", "s": "s", "kg": "kg", "T": "K", "V": "V"}
UNITS = {
    row["variable"]: "*".join(f"{unit}**{row[key]}" for key, unit in BASE.items() if float(row[key]))
    for row in rows("feynman_units.csv")
}
OUTPUTS = {row["name"]: row["output"] for row in rows("feynman_outputs.csv")}

results = []
for law in rows("laws/feynman.csv"):
    if not re.search(args.only, law["name"]):
        continue
    rng, variables = np.random.default_rng(args.seed), law["variables"].split()
    index = {variable.split(":")[0]: f"x{i}" for i, variable in enumerate(variables)}
    truth = re.sub(
        r"\b[A-Za-z_]\w*", lambda match, index=index: index.get(match[0], match[0]), law["formula"]
    )
    unseen, X = suites.columns(suites.sample(variables, 1300, rng)), suites.sample(variables, 1000, rng)
    y = judge.evaluate(truth, suites.columns(X))
    y = y + args.noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(len(y))
    known = {"units": [UNITS[name] for name in index], "target_unit": UNITS[OUTPUTS[law["name"]]]}
    budget = {"max_evaluations": args.evaluations} if args.evaluations else {"max_time": args.seconds}
    model = SymbolicRegressor(
        random_state=args.seed, n_jobs=1, **budget, **({} if args.without_units else known)
    )
    began = time.process_time()
    try:
        formula = str(model.fit(X, y).formula_)
    except ValueError as error:
        formula = "0.0"
        print(f"{law['name']}: {error}")
    seconds, found = time.process_time() - began, judge.is_law(formula, truth, unseen)
    results.append((found, found and judge.is_tidy(formula, truth, unseen), seconds))
    if not results[-1][1] or seconds > 1:
        verdict = "tidy" if results[-1][1] else "untidy" if found else "MISS"
        print(f"{law['name']:10} {verdict:6} {seconds:5.1f} s  {truth}\n{'':26}{formula[:200]}", flush=True)
found, tidy, seconds = zip(*results, strict=True)
print(f"{sum(found)} of {len(results)} recovered, {sum(tidy)} tidy; median {np.median(seconds):.3f} s of CPU")
