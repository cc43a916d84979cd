"""The problems of each suite, and the scoring of one entrant on one of them."""

import csv
import re
import time
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import judge
import lab
import numpy as np
from entrants import ENTRANTS, NEEDS_SCALING

UNSEEN_ROWS = 1300
# About a fifth of these lie beyond a curve's own range.
EXTENDED_ROWS = 5000
# A split of a real table has failed if its R² is this far below that of linear regression.
FAILURE = 0.15


@dataclass(frozen=True)
class Suite:
    path: str | Path
    rows: int = 1000
    noise: float = 0.0
    decoys: int = 0
    condition: lab.Condition | None = None


SUITES = {
    "feynman": Suite("laws/feynman.csv"),
    "noisy": Suite("laws/feynman.csv", noise=0.01),
    "decoys": Suite("laws/feynman.csv", decoys=20),
    "srsd": Suite("laws/srsd.csv"),
    "applied": Suite("laws/applied.csv"),
    "needles": Suite("laws/needles.csv", rows=100_000),
    "large": Suite("laws/feynman.csv", rows=100_000, noise=0.1),
    "livermore2": Suite("laws/livermore2.csv"),
    "classic": Suite("laws/classic.csv"),
    "curves": Suite("laws/curves.csv"),
    **{name: Suite("laws/curves.csv", condition=condition) for name, condition in lab.CONDITIONS.items()},
    "own": Suite(Path(__file__).resolve().with_name("laws.csv")),
    "real": Suite("real"),
    "splits": Suite("splits"),
}


def problems(suite, data):
    """The rows of a table of laws, or a folder's real tables, each with its test file if it has one."""
    path = data / SUITES[suite].path
    if path.is_dir():
        return [{"name": file.stem, "file": file} for file in sorted(path.glob("*.csv"))] + [
            {"name": f"{test.parent.name}/{test.stem}", "file": test.with_name("train.csv"), "test": test}
            for test in sorted(path.glob("*/test*.csv"))
        ]
    return list(csv.DictReader(path.read_text().splitlines()))


def sample(variables, rows, rng):
    """Draws each `name:low:high[:log|:int[:signed]]` independently."""

    def draw(_name, low, high, kind="", signed=""):
        a, b = float(low), float(high)
        sign = rng.choice([-1.0, 1.0], rows) if signed else 1.0
        if kind == "log":
            return sign * np.sign(a) * np.exp(rng.uniform(*sorted(np.log(np.abs([a, b]))), rows))
        return sign * (rng.integers(a, b + 1, rows) if kind == "int" else rng.uniform(a, b, rows))

    return np.column_stack([draw(*variable.split(":")) for variable in variables])


def columns(X):
    return {f"x{i}": X[:, i] for i in range(X.shape[1])}


def timed(entrant, X, y, seconds, seed):
    """The entrant's pick and its times. A crash or an unreadable formula scores as a miss."""
    wall, cpu, error = time.perf_counter(), time.process_time(), None
    try:
        formula = ENTRANTS[entrant](X, y, seconds, seed)
        judge.evaluate(formula, columns(X[:2]))
    except ImportError:
        raise
    except Exception as cause:
        formula, error = "0.0", repr(cause)[:200]
    times = {"taken": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    return {"formula": formula, "error": error, **times}


def posed(suite, problem, seed):
    """A law over x0, x1, ..., its variables, and the random numbers of its data."""
    rng = np.random.default_rng([seed, zlib.crc32(problem["name"].encode())])
    variables = problem["variables"].split()
    for _ in range(suite.decoys):
        variables.insert(rng.integers(len(variables) + 1), "decoy:1:5")
    index = {variable.split(":")[0]: f"x{i}" for i, variable in enumerate(variables)}
    law = re.sub(r"\b[A-Za-z_]\w*", lambda name: index.get(name[0], name[0]), problem["formula"])
    return law, variables, rng


def recovery(formula, law, unseen):
    picked = judge.is_law(formula, law, unseen)
    return {"picked": picked, "tidy": picked and judge.is_tidy(formula, law, unseen)}


def run_law(suite, problem, entrant, seconds, seed):
    law, variables, rng = posed(suite, problem, seed)
    unseen, X = columns(sample(variables, UNSEEN_ROWS, rng)), sample(variables, suite.rows, rng)
    y = judge.evaluate(law, columns(X))
    y = y + suite.noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(len(y))
    result = timed(entrant, X, y, seconds, seed)
    return recovery(result["formula"], law, unseen) | result


def run_measured(suite, problem, entrant, seconds, seed):
    """A law under a laboratory's noise, of which the entrant is told nothing."""
    (law, variables, rng), condition = posed(suite, problem, seed), suite.condition
    X, unseen = sample(variables, condition.rows, rng), sample(variables, UNSEEN_ROWS, rng)
    wider = sample([lab.extended(variable) for variable in variables], EXTENDED_ROWS, rng)
    clean, usual, farther = (judge.evaluate(law, columns(rows)) for rows in (X, unseen, wider))
    sigma = condition.sigma(clean, usual)
    y = clean + sigma * rng.standard_normal(len(X))
    sound = rng.random(len(X)) >= condition.wild
    result = timed(entrant, X, np.where(sound, y, lab.blunders(y, rng)), seconds, seed)
    best, unknowns = lab.best_possible(law, columns(X[sound]), y[sound], sigma[sound])

    def regret(rows):
        truth, found = (judge.evaluate(formula, columns(rows)) for formula in (law, result["formula"]))
        noise = condition.sigma(truth, usual)
        # A lucky fit of the true form counts as an average one.
        least = max(lab.distance(best(columns(rows)), truth, noise), (unknowns / len(X)) ** 0.5)
        return float(lab.distance(found, truth, noise) / least)

    within = regret(unseen[((unseen >= X.min(0)) & (unseen <= X.max(0))).all(1)])
    outside = wider[(wider > unseen.max(0)).any(1) & np.isfinite(farther)]
    return {
        "near": within <= lab.NEAR,
        "far_off": within > lab.FAR_OFF,
        "beyond": (regret(outside) if len(outside) else within) <= lab.NEAR_BEYOND,
        "regret": within,
        **recovery(result["formula"], law, columns(unseen)),
        **result,
    }


def run_table(problem, entrant, seconds, seed):
    read = partial(np.loadtxt, delimiter=",", skiprows=1)
    table = read(problem["file"])
    if "test" in problem:
        train, test = table, read(problem["test"])
    else:
        train, test = np.split(np.random.default_rng(seed).permutation(table), [len(table) * 3 // 4])
    if entrant in NEEDS_SCALING:
        mean, spread = train.mean(0), train.std(0) + 1e-300
        train, test = (train - mean) / spread, (test - mean) / spread
    result = timed(entrant, train[:, :-1], train[:, -1], seconds, seed)
    unseen = columns(test[:, :-1])
    formula, line = result["formula"], ENTRANTS["linear"](train[:, :-1], train[:, -1], seconds, seed)
    r2, linear_r2 = (judge.r2(test[:, -1], judge.evaluate(each, unseen)) for each in (formula, line))
    sizes = {"size": judge.size(formula, unseen), "nodes": judge.nodes(formula)}
    return {"r2": r2, "failed": r2 < linear_r2 - FAILURE, **sizes, **result}


def run(suite, problem, entrant, seconds, seed):
    """One entrant on one problem."""
    heat = (problem, entrant, seconds, seed)
    run_formula = run_measured if SUITES[suite].condition else run_law
    result = run_table(*heat) if "file" in problem else run_formula(SUITES[suite], *heat)
    return {
        "suite": suite,
        "name": problem["name"],
        "entrant": entrant,
        "seconds": seconds,
        "seed": seed,
        **result,
    }
