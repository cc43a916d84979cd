"""Time what surrounds the search: `predict`, `max_time`, Ctrl-C and start-up. python benches/api.py"""

import os
import signal
import subprocess
import sys
import threading
import time
import timeit
from functools import partial

import numpy as np
from eqsift import Formula, SymbolicRegressor

rng = np.random.default_rng(0)
X = rng.uniform(1, 2, (1_000_000, 10))
y = X[:, 0] * X[:, 1] / X[:, 2] + np.sin(3 * X[:, 3]) + rng.normal(0, 0.3, len(X))
FORMULAS = ["2.5*x0*x1/x2**2", "1.3*x0*exp(-x1/x2) + 0.7*sin(x3*x4) - sqrt(x5)"]


def best(call, number=1):
    return min(timeit.repeat(call, number=number, repeat=7)) / number


def predict():
    model = SymbolicRegressor(max_evaluations=1).fit(X[:100], y[:100])
    for text in FORMULAS:
        model.formula_ = Formula(text, list(model.aliases_))
        print(f"predict {text}\n  one row: {best(lambda: model.predict(X[:1]), 1000) * 1e6:.1f} µs")
        for order in "CF":
            table = np.asarray(X, order=order)
            scope = {**vars(np), **dict(zip(model.aliases_, table.T, strict=True))}
            numpy = best(partial(eval, text, scope))
            for n_jobs in (1, None):
                ours = best(partial(model.set_params(n_jobs=n_jobs).predict, table))
                print(f"  1,000,000 x 10, order {order}, n_jobs={n_jobs}: {ours * 1e3:.1f} ms,", end=" ")
                print(f"NumPy {numpy * 1e3:.1f} ms, {numpy / ours:.1f}x")


def max_time():
    for order in "CF":
        table = np.asarray(X, order=order)
        for limit in (0.3, 1):
            start = time.perf_counter()
            SymbolicRegressor(max_time=limit, random_state=0).fit(table, y)
            print(f"max_time={limit} on 1,000,000 x 10, order {order}: {time.perf_counter() - start:.3f} s")


def ctrl_c():
    for rows, options in [
        (1000, {}),
        (1000, {"islands": 4096}),
        (len(X), {}),
        (len(X), {"fitness": "exact"}),
    ]:
        pressed = []

        def press(pressed=pressed):
            pressed.append(time.perf_counter())
            os.kill(os.getpid(), signal.SIGINT)

        threading.Timer(1.5, press).start()
        try:
            SymbolicRegressor(max_time=60, **options).fit(X[:rows], y[:rows])
        except KeyboardInterrupt:
            print(f"Ctrl-C on {rows:,} rows, {options}: {(time.perf_counter() - pressed[0]) * 1e3:.0f} ms")


def start_up():
    command = [sys.executable, "-m", "eqsift", "--help"]
    print(f"eqsift --help: {best(lambda: subprocess.run(command, capture_output=True, check=True)):.3f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["predict", "max_time", "ctrl_c", "start_up"]:
        globals()[name]()
