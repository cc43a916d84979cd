"""Each feature, as Python, the command and Rust are asked for it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import eqsift
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from eqsift import plots
from eqsift.rules import RuleProblem
from eqsift.search.knowledge import engine_knowledge
from eqsift.search.training import Training
from matplotlib.figure import Figure

BUDGET = {"max_evaluations": 30_000_000, "n_jobs": 1, "random_state": 0}
UNITS = {"t": "s", "tau": "s", "x": "m", "z": "m", "mass": "kg"}
RULES = {"nesting": {"sin": {"sin": 0}}, "costs": {"exp": 4}, "required": ["x"]}
SEARCHES = {
    "Plain fit": {},
    "`sample_weight`": {"sample_weight": "w"},
    "`sigma`": {"sigma": "w"},
    **{f"Loss `{loss}`": {"loss": loss} for loss in ("absolute", "huber", "relative", "poisson")},
    "Loss as a formula": {"loss": "loss(y, p) = abs(y - p)**1.5"},
    "Loss as a function": {"loss": lambda y, p: np.abs(y - p) ** 1.5},
    "Template": {"template": "a*exp(-b*t/tau) + f(x, z)"},
    "Curve fit": {"template": "a*x*exp(-b*t/tau) + x**c/z"},
    "Guesses": {"guesses": ["x**2/z"]},
    "Units": {"units": UNITS, "target_unit": "m"},
    "Structure rules": {"structure": RULES},
    "Integers only": {"structure": {"numbers": "integer"}},
    "Named constant": {"constants": {"g": 9.81}},
    "Own operator": {"operators": ["gauss(u) = exp(-u**2)"]},
    "Validation": {"validation_fraction": 0.2},
    **{f"Fitness `{name}`": {"fitness": name} for name in ("exact", "static", "dynamic", "inherited")},
    "No layers": {"layering": False},
    "Preset": {"preset": "schmidt-lipson", "max_evaluations": 5_000_000},
}
FLAGS = {
    "max_evaluations": lambda count: ["--evaluations", count],
    "n_jobs": lambda count: ["--jobs", count],
    "random_state": lambda seed: ["--seed", seed],
    "sample_weight": lambda name: ["--weights", name],
    "guesses": lambda texts: [f"--guess={text}" for text in texts],
    "operators": lambda texts: [f"--define={text}" for text in texts],
    "constants": lambda values: [f"--constant={name}={value}" for name, value in values.items()],
    "units": lambda units: [f"--unit={name}={unit}" for name, unit in units.items()],
    "target_unit": lambda unit: [f"--unit=y={unit}"],
    "structure": lambda rules: ["--structure", json.dumps(rules)],
    "layering": lambda is_on: ["--layering" if is_on else "--no-layering"],
}


@dataclass
class Case:
    """A function to call, the command's arguments and a job for `job.rs`, where those offer the feature."""

    python: Callable[[], object]
    command: list | None = None
    rust: dict | None = None


def flags(options):
    usual = lambda name: lambda value: [f"--{name.replace('_', '-')}", value]  # noqa: E731
    return [flag for name, value in options.items() for flag in FLAGS.get(name, usual(name))(value)]


class Cases:
    """The features on one noisy table, on which no search ends early."""

    def __init__(self, rows, folder):
        self.rows, self.folder, self.rng = rows, Path(folder), np.random.default_rng(rows)
        self.X = dict(zip(UNITS, self.rng.uniform(1, 4, (len(UNITS), rows)), strict=True))
        t, tau, x, z, _ = self.X.values()
        self.y = x * np.exp(-t / tau) + x**2 / z + 0.05 * self.rng.standard_normal(rows)
        self.w = self.rng.uniform(0.04, 0.06, rows)
        self.file = self.write("table.csv", y=self.y)
        self.weighted = self.write("weighted.csv", w=self.w, y=self.y)

    def write(self, name, inputs=None, **more):
        columns = {key: np.round(values, 6) for key, values in ((inputs or self.X) | more).items()}
        save = pyarrow.parquet.write_table if name.endswith("parquet") else pyarrow.csv.write_csv
        save(pa.table(columns), self.folder / name)
        return self.folder / name

    def for_rust(self, *more):
        file = self.folder / f"{len(more)}.f64"
        np.stack([*self.X.values(), self.y, *more]).tofile(file)
        return {"file": str(file), "rows": self.rows, "names": list(self.X)}

    def search(self, sample_weight=None, sigma=None, **options):
        weights, bars = (name and self.w for name in (sample_weight, sigma))
        model = eqsift.SymbolicRegressor(**BUDGET | options)
        call = partial(model.fit, self.X, self.y, weights, sigma=bars)
        if callable(model.loss):
            return Case(call)
        training = Training.of(self.X, self.y, weights, bars)
        settings = model._engine_options(None) | engine_knowledge(model, training)
        named = {key: name for key, name in (("sample_weight", sample_weight), ("sigma", sigma)) if name}
        table = self.for_rust(*[training.weights] * bool(named))
        command = ["fit", self.weighted if named else self.file, *flags(BUDGET | options | named)]
        return Case(call, command, {"fit": table | {"options": settings}})

    def searches(self):
        for name, options in SEARCHES.items():
            yield name, self.search(**options)
        X, y, budget = self.X, self.y, flags(BUDGET)
        regressor, checkpoint = partial(eqsift.SymbolicRegressor, **BUDGET), self.folder / "run.ckpt"
        call = partial(regressor(checkpoint=checkpoint).fit, X, y)
        yield "Checkpoint", Case(call, ["fit", self.file, *budget, "--checkpoint", checkpoint])
        targets = {"y": y, "u": X["mass"] * X["x"] + self.w}
        command = ["fit", self.write("two.csv", **targets), "--target=y", "--target=u", *budget]
        yield "Two targets", Case(partial(regressor().fit, X, targets), command)
        labels = (y + self.rng.standard_normal(self.rows) > 3) * 1
        command = ["classify", self.write("classes.csv", label=labels), "--target=label", *budget]
        yield (
            "`SymbolicClassifier`",
            Case(partial(eqsift.SymbolicClassifier(**BUDGET).fit, X, labels), command),
        )
        yield (
            "`RuleClassifier`",
            Case(partial(eqsift.RuleClassifier(random_state=0).fit, np.column_stack([*X.values()]), labels)),
        )
        t = np.linspace(0, 30, self.rows)
        wave = np.exp((-0.1 + 2j) * t) + self.rng.normal(0, 0.01, (self.rows, 2)) @ [1, 1j]
        states = {"u": wave.real, "v": wave.imag}
        command = ["dynamics", self.write("run.csv", {"t": t}, **states), *budget]
        yield "`Dynamics`", Case(partial(eqsift.Dynamics(**BUDGET).fit, t, states), command)
        bits, limit = 3 if self.rows < 10_000 else 4, {"max_evaluations": 30_000_000}
        call = partial(eqsift.evolve, RuleProblem.multiplexer(bits), random_state=0, **limit)
        yield (
            "`evolve`, 11- or 20-multiplexer",
            Case(call, None, {"multiplexer": {"address_bits": bits, "budget": limit}}),
        )

    def uses(self):
        X, saved, out = self.X, self.folder / "model.json", self.folder / "out"
        yield "Read CSV", Case(partial(eqsift.read_table, self.file))
        yield "Read Parquet", Case(partial(eqsift.read_table, self.write("table.parquet", y=self.y)))
        model = eqsift.SymbolicRegressor(**BUDGET).fit(X, self.y)
        model.save(saved)
        command, job = (
            ["predict", saved, self.file, "--out", out],
            self.for_rust() | {"formula": str(model.formula_)},
        )
        yield "Predict", Case(partial(model.predict, X), command, {"predict": job})
        yield "Intervals", Case(partial(model.predict_interval, X), [*command, "--interval", 0.95])
        x, reading = {"x": X["x"]}, X["x"] ** 1.7 + self.w
        curve = eqsift.SymbolicRegressor(template="a*x**b + c").fit(x, reading)
        curve.save(self.folder / "curve.json")
        command = [
            "predict",
            self.folder / "curve.json",
            self.write("readings.csv", x, y=reading),
            "--out",
            out,
        ]
        yield (
            "Inverse",
            Case(partial(curve.predict_inverse, reading), [*command, "--inverse", "--interval", 0.95]),
        )
        yield "Save and load", Case(lambda: (model.save(out), eqsift.load(out)))
        for language in ("latex", "python", "c", "excel", "sympy"):
            yield (
                f"Export `{language}`",
                Case(getattr(model.formula_, f"to_{language}"), ["export", saved, "--to", language]),
            )
        yield "Report", Case(partial(model.report, out, X, self.y))
        yield (
            "Plot of the fit",
            Case(
                lambda: plots.fit(model, X, self.y, ax=Figure().subplots()).figure.savefig(out, format="png")
            ),
        )
