"""The problems of each suite, and the scoring of one entrant on one of them."""

import csv
import re
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import judge
import numpy as np
from entrants import ENTRANTS, NEEDS_SCALING

UNSEEN_ROWS = 1300


@dataclass(frozen=True)
class Suite:
    path: str | Path
    rows: int = 1000
    noise: float = 0.0
    decoys: int = 0


SUITES = {
    "feynman": Suite("laws/feynman.csv"),
    "noisy": Suite("laws/feynman.csv", noise=0.01),
    "decoys": Suite("laws/feynman.csv", decoys=20),
    "srsd": Suite("laws/srsd.csv"),
    "applied": Suite("laws/applied.csv"),
    "needles": Suite("laws/needles.csv", rows=100_000),
    "large": Suite("laws/feynman.csv", rows=100_000, noise=0.1),
    "own": Suite(Path(__file__).resolve().with_name("laws.csv")),
    "real": Suite("real"),
}


def problems(suite, data):
    """The rows of a table of laws, or the files of a folder of real tables."""
    path = data / SUITES[suite].path
    if path.is_dir():
        return [{"name": file.stem, "file": file} for file in sorted(path.glob("*.csv"))]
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


def run_law(suite, problem, entrant, seconds, seed):
    rng = np.random.default_rng([seed, zlib.crc32(problem["name"].encode())])
    variables = problem["variables"].split()
    for _ in range(suite.decoys):
        variables.insert(rng.integers(len(variables) + 1), "decoy:1:5")
    index = {variable.split(":")[0]: f"x{i}" for i, variable in enumerate(variables)}
    law = re.sub(r"\b[A-Za-z_]\w*", lambda name: index.get(name[0], name[0]), problem["formula"])
    unseen, X = columns(sample(variables, UNSEEN_ROWS, rng)), sample(variables, suite.rows, rng)
    y = judge.evaluate(law, columns(X))
    y = y + suite.noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(len(y))
    result = timed(entrant, X, y, seconds, seed)
    picked = judge.is_law(result["formula"], law, unseen)
    return {"picked": picked, "tidy": picked and judge.is_tidy(result["formula"], law, unseen), **result}


def run_table(problem, entrant, seconds, seed):
    table = np.random.default_rng(seed).permutation(np.loadtxt(problem["file"], delimiter=",", skiprows=1))
    train, test = np.split(table, [len(table) * 3 // 4])
    if entrant in NEEDS_SCALING:
        mean, spread = train.mean(0), train.std(0) + 1e-300
        train, test = (train - mean) / spread, (test - mean) / spread
    result = timed(entrant, train[:, :-1], train[:, -1], seconds, seed)
    unseen = columns(test[:, :-1])
    r2 = judge.r2(test[:, -1], judge.evaluate(result["formula"], unseen))
    return {"r2": r2, "size": judge.size(result["formula"], unseen), **result}


def run(suite, problem, entrant, seconds, seed):
    """One entrant on one problem."""
    heat = (problem, entrant, seconds, seed)
    result = run_table(*heat) if "file" in problem else run_law(SUITES[suite], *heat)
    return {
        "suite": suite,
        "name": problem["name"],
        "entrant": entrant,
        "seconds": seconds,
        "seed": seed,
        **result,
    }
