"""Peak memory against the input's size, then memory through a long run: python benches/memory.py [SECONDS]"""

import resource
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import psutil
from eqsift import SymbolicRegressor


def resident():
    return psutil.Process().memory_info().rss / 1e6


def main(seconds=600):
    rng = np.random.default_rng(0)
    SymbolicRegressor(max_evaluations=1).fit(np.eye(3), np.ones(3))
    empty = resident()
    X = rng.uniform(1, 2, (1_000_000, 10))
    y = X[:, 0] * X[:, 1] / X[:, 2] + np.sin(3 * X[:, 3]) + rng.normal(0, 0.3, len(X))
    size = (X.nbytes + y.nbytes) / 1e6
    SymbolicRegressor(max_time=2).fit(X, y)
    peak = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )
    print(f"input {size:.0f} MB; peak with the input {peak - empty:.0f} MB, {(peak - empty) / size:.2f}x")

    X, y = X[:10_000].copy(), y[:10_000].copy()
    with tempfile.TemporaryDirectory() as folder:
        model = SymbolicRegressor(max_time=seconds, checkpoint=Path(folder, "run.ckpt"))
        search = threading.Thread(target=model.fit, args=(X, y))
        search.start()
        for tenth in range(1, 11):
            search.join(0.099 * seconds)
            print(f"{0.099 * seconds * tenth:5.0f} s: {resident():.1f} MB", flush=True)
        search.join()
        print(
            f"{model.n_candidates_:,} candidates; checkpoint {model.checkpoint.stat().st_size / 1e3:.0f} kB"
        )


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
