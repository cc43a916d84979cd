"""How a fit scales with rows, columns and threads, and how well it keeps to `max_time`."""

import resource
import time

import numpy as np
from eqsift import SymbolicRegressor


def table(rows, columns, noise=0.0):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (rows, columns))
    y = 2.7 * X[:, 1] * X[:, 4] / (1 + 0.3 * X[:, 7] ** 2) + np.sin(X[:, 2])
    return X, y + noise * rng.standard_normal(rows)


def timed(X, y, **options):
    model = SymbolicRegressor(**{"random_state": 0, "n_jobs": 1, **options})
    began = time.perf_counter()
    model.fit(X, y)
    return model, time.perf_counter() - began


def peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    timed(*table(100, 10), max_evaluations=1000)
    at_rest = peak_bytes()
    for rows, columns in [(1_000, 10), (1_000, 200), (1_000_000, 10), (10_000_000, 10)]:
        X, y = table(rows, columns)
        model, seconds = timed(X, y)
        print(f"{rows:>10,} x {columns:<3} {seconds:.2f} s, {model.stop_reason_}:", model.formula_.rounded())
        if rows > 1_000:
            print(
                f"    peak memory is {(peak_bytes() - at_rest) / (X.nbytes + y.nbytes):.2f} times the input"
            )
        del X, y

    X, y = table(1_000_000, 10, noise=0.3)
    for limit in (0.3, 1, 5):
        print(f"max_time={limit} at a million rows took {timed(X, y, max_time=limit)[1]:.3f} s")

    X, y = table(1_000, 10, noise=0.3)
    work = [[timed(X, y, max_time=2, n_jobs=jobs)[0].n_evaluations_ for jobs in (1, 2)] for _ in range(3)]
    print("two threads over one:", *(f"{two / one:.2f}" for one, two in work))


if __name__ == "__main__":
    main()
