"""ODEBench, beside PySINDy: python benches/dynamics.py odebench.json [--noise 0.02] [--entrant eqsift].

Each system is learnt from 150 samples of one trajectory. It counts from a start if the equations that were
found, simulated from there, have a variance-weighted R² over 0.9 against the clean trajectory.
docs/dynamics.md gives the file's format. PySINDy must be installed apart.
"""

import argparse
import itertools
import json
import time
import warnings
from pathlib import Path

import numpy as np
from eqsift import Dynamics, Formula, _core
from eqsift.columns.names import default_names
from eqsift.dynamics.simulation import Simulator

TIMES = np.linspace(0, 10, 150)


def simulated(rates, start):
    """The trajectory, or NaN if it cannot be followed to the end."""
    names = default_names(len(start))
    equations = _core.Rates([Formula(rate, names)._tree for rate in rates])
    try:
        return Simulator(names, equations, [], [], np.ones(len(start))).run(np.array(start, float), TIMES)
    except ValueError:
        return np.full((len(TIMES), len(start)), np.nan)


def explained(truth, path):
    with np.errstate(over="ignore"):
        return np.nan_to_num(
            1 - ((path - truth) ** 2).sum() / (len(truth) * truth.var(axis=0).sum()), nan=-np.inf
        )


def with_eqsift(measured, seconds, seed):
    model = Dynamics(max_time=seconds * measured.shape[1], n_jobs=1, random_state=seed)
    return list(map(str, model.fit(TIMES, measured).formulas_))


def with_pysindy(measured, *_):
    """Polynomials on smoothed differences, under the best of nine settings at repeating the measurements."""
    import pysindy

    systems = []
    for degree, threshold in itertools.product((1, 2, 3), (0.01, 0.05, 0.2)):
        library = pysindy.PolynomialLibrary(degree)
        model = pysindy.SINDy(pysindy.STLSQ(threshold), library, pysindy.SmoothedFiniteDifference())
        with warnings.catch_warnings(action="ignore"):
            model.fit(measured, t=TIMES)
        terms = ["*".join(name.split()) for name in model.get_feature_names()]
        sums = [
            [f"{c:.17g}*{term}" for c, term in zip(row, terms, strict=True) if c]
            for row in model.coefficients()
        ]
        systems.append([" + ".join(parts) or "0" for parts in sums])
    return max(systems, key=lambda rates: explained(measured, simulated(rates, measured[0])))


ENTRANTS = {"eqsift": with_eqsift, "pysindy": with_pysindy}


def race(entrant, systems, options):
    hits, wall, cpu = np.zeros(2, int), 0.0, 0.0
    for system in systems:
        starts = system["initial_conditions"]
        truths = [simulated(system["rhs"], start) for start in starts]
        noise = np.random.default_rng([options.seed, system["id"]]).normal(0, options.noise, truths[0].shape)
        wall, cpu = wall - time.perf_counter(), cpu - time.process_time()
        rates = ENTRANTS[entrant](truths[0] * (1 + noise), options.seconds, options.seed)
        wall, cpu = wall + time.perf_counter(), cpu + time.process_time()
        passed = [
            explained(truth, simulated(rates, start)) > 0.9
            for truth, start in zip(truths, starts, strict=True)
        ]
        hits += passed
        shown = "; ".join(Formula(rate, default_names(len(rates))).rounded(3) for rate in rates)
        print(f"{system['id']:>3} {''.join('+' if each else '-' for each in passed)} {shown}", flush=True)
    print(
        f"{entrant}, noise {options.noise}: of {len(systems)} systems, {hits[0]} from the same start and "
        f"{hits[1]} from another; {wall:.0f} s, with {cpu:.0f} s of CPU"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--entrant", choices=ENTRANTS, action="append", help="default: both")
    parser.add_argument("--noise", type=float, default=0.02, help="as a share of each value")
    parser.add_argument("--seconds", type=float, default=1, help="for each variable")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for entrant in options.entrant or ENTRANTS:
        race(entrant, json.loads(options.file.read_bytes())["systems"], options)


if __name__ == "__main__":
    main()
