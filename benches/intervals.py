"""How often 95% intervals hold new measurements, and how often the band holds the true curve.

The argument is a folder that holds `laws/curves.csv`. Each curve is measured under four conditions, and the
fit is told nothing of the noise. The width is the band's median, in standard deviations of the noise.
"""

import argparse
import csv
import logging
import sys
import zlib
from pathlib import Path

import numpy as np
from eqsift import SymbolicRegressor

sys.path.insert(0, str(Path(__file__).with_name("race")))
from judge import evaluate
from lab import CONDITIONS, blunders
from suites import sample

NEW_ROWS = 1000


def trial(curve, condition, seconds, seed):
    """The shares of new rows in the interval and of the curve in the band, and the band's width."""
    rows = condition.rows
    rng, variables = np.random.default_rng([seed, zlib.crc32(curve["name"].encode())]), curve["variables"]
    X = sample(variables.split(), rows + NEW_ROWS, rng)
    names = [variable.split(":")[0] for variable in variables.split()]
    law = evaluate(curve["formula"], dict(zip(names, X.T, strict=True)))
    sigma = condition.sigma(law, law)
    y = law + sigma * rng.standard_normal(len(law))
    wrong = blunders(y, rng)
    recorded = np.where(rng.random(len(y)) < condition.wild, wrong, y)
    model = SymbolicRegressor(max_time=seconds, random_state=seed, n_jobs=1).fit(X[:rows], recorded[:rows])
    X, y, law, sigma = (values[rows:] for values in (X, y, law, sigma))
    (low, high), (least, most) = model.predict_interval(X), model.predict_interval(X, noise=False)
    return (
        np.mean((low <= y) & (y <= high)),
        np.mean((least <= law) & (law <= most)),
        np.median((most - least) / sigma),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--seconds", type=float, default=1, help="for each fit")
parser.add_argument("--every", type=int, default=1, help="take every n-th curve")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
logging.getLogger("eqsift").setLevel(logging.ERROR)
curves = list(csv.DictReader((args.data / "laws" / "curves.csv").read_text().splitlines()))[:: args.every]
print(f"{len(curves)} curves\ncondition  new rows  true curve  width")
for name, condition in CONDITIONS.items():
    held, covered, widths = np.transpose(
        [trial(curve, condition, args.seconds, args.seed) for curve in curves]
    )
    print(f"{name:9}  {held.mean():8.1%}  {covered.mean():10.1%}  {np.median(widths):5.2f}", flush=True)
