"""Times the float32 evaluator beside pyoperon's, on the same 15-node formulas, in one run."""

import ast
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


def postfix(node, hashes):
    """Operon's nodes for a Python expression. Its first argument is the one nearest to the operator."""
    if isinstance(node, ast.Name):
        leaf = pyoperon.Node.Variable(1.0)
        leaf.HashValue = hashes[node.id]
        return [leaf]
    is_call = isinstance(node, ast.Call)
    name = node.func.id.title() if is_call else type(node.op).__name__.replace("Mult", "Mul")
    arguments = node.args if is_call else [node.right, node.left]
    return [
        *(part for argument in arguments for part in postfix(argument, hashes)),
        getattr(pyoperon.Node, name)(),
    ]


def operon(rows):
    values = np.asfortranarray(np.random.default_rng(0).uniform(1, 3, (rows, 4)), dtype=np.float32)
    dataset = pyoperon.Dataset(values)
    hashes = {"abcd"[variable.Index]: variable.Hash for variable in dataset.Variables}
    expressions = [ast.parse(formula, mode="eval").body for formula in FORMULAS]
    trees = [pyoperon.Tree(postfix(expression, hashes)).UpdateNodes() for expression in expressions]
    table, everything = pyoperon.DispatchTable(), pyoperon.Range(0, rows)
    a, b, c, d = values.T
    first = pyoperon.Evaluate(table, trees[0], dataset, everything)
    np.testing.assert_allclose(first, a * b + c * d - a / c + b * d, atol=1e-4)

    out, repeats = np.zeros(rows, np.float32), 1_000_000 // rows

    def seconds(tree):
        """The faster of pyoperon's two ways in."""
        ways = [
            lambda: pyoperon.Evaluate(table, tree, dataset, everything),
            lambda: pyoperon.EvaluateTrees([tree], dataset, everything, out, 1),
        ]
        return min(min(timeit.repeat(way, number=repeats, repeat=9)) for way in ways) / repeats

    return sum(map(seconds, trees))


if __name__ == "__main__":
    for rows in (1_000, 100_000):
        mine, theirs = ours(rows), operon(rows)
        rate = 15 * len(FORMULAS) * rows / 1e9
        rates = f"eqsift {rate / mine:.1f}, Operon {rate / theirs:.1f} G node-rows/s"
        print(f"{rows:>7} rows: {rates}: {theirs / mine:.1f} times")
