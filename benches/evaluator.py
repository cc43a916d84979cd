"""Times the float32 evaluator beside pyoperon's, on the same 15-node formulas, in one run."""

import json
import subprocess
import timeit
from pathlib import Path

import numpy as np
import pyoperon

HERE = Path(__file__).resolve().parent
FORMULAS = (HERE / "formulas.txt").read_text().splitlines()


def ours(rows):
    bench = [
        "cargo",
        "bench",
        "-q",
        "-p",
        "eqsift-core",
        "--bench",
        "engine",
        "--",
        f"^evaluator/f32/{rows}$",
    ]
    subprocess.run(bench, cwd=HERE, check=True, stdout=subprocess.DEVNULL)
    estimates = HERE.parent / f"target/criterion/evaluator/f32/{rows}/new/estimates.json"
    return json.loads(estimates.read_text())["median"]["point_estimate"] * 1e-9


def operon(rows):
    dataset = pyoperon.Dataset(list("abcd"), np.random.default_rng(0).uniform(1, 3, (4, rows)).tolist())
    hashes = {variable.Name: variable.Hash for variable in dataset.Variables}
    trees = [pyoperon.InfixParser.Parse(formula, hashes) for formula in FORMULAS]
    table, everything = pyoperon.DispatchTable(), pyoperon.Range(0, rows)

    def evaluate():
        for tree in trees:
            pyoperon.Evaluate(table, tree, dataset, everything)

    repeats = 2_000_000 // rows
    return float(np.median(timeit.repeat(evaluate, number=repeats, repeat=15))) / repeats


if __name__ == "__main__":
    for rows in (1_000, 100_000):
        mine, theirs = ours(rows), operon(rows)
        rate = 15 * len(FORMULAS) * rows / 1e9
        print(
            f"{rows:>7} rows: eqsift {rate / mine:.1f}, Operon {rate / theirs:.1f} G node-rows/s: {theirs / mine:.1f} times"
        )
