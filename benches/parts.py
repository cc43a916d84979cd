"""How long a sum of 1 to 10 peaks, or of 1 to 6 tones, takes to find on one thread.

Each curve has 1,000 rows, a baseline, parts of height 10 to 50, and noise of 0.3. It counts as found once
the pick is within a third of the noise of the true curve.
"""

import argparse

import numpy as np
from eqsift import SymbolicRegressor

X = np.linspace(0, 100, 1000)
NOISE = 0.3


def peaks(count, rng):
    centres = (np.arange(count) + rng.uniform(0.3, 0.7, count)) * 100 / count
    return [np.exp(-(((X - centre) / rng.uniform(1, 2.5)) ** 2)) for centre in centres]


def tones(count, rng):
    frequencies = (np.arange(count) + rng.uniform(0.2, 0.8, count)) * 3 / count
    return [np.sin(frequency * X + rng.uniform(0, 6)) for frequency in frequencies]


def seconds_to_find(parts, count, seed, budget):
    rng, found = np.random.default_rng([count, seed]), []
    law = 2 + rng.uniform(10, 50, count) @ parts(count, rng)

    def is_found(progress):
        if np.sqrt(np.mean((progress.formula({"x": X}) - law) ** 2)) < NOISE / 3:
            found.append(progress.seconds)
        return bool(found)

    model = SymbolicRegressor(
        max_time=budget, n_jobs=1, random_state=seed, callback=is_found, max_complexity=200
    )
    model.fit({"x": X}, law + NOISE * rng.normal(size=X.size))
    return found[0] if found else np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="the budget of each fit")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for parts, most in (peaks, 10), (tones, 6):
        for count in range(1, most + 1):
            times = [seconds_to_find(parts, count, seed, args.seconds) for seed in range(args.seeds)]
            found = np.isfinite(times).sum()
            print(f"{count:2} {parts.__name__}: found {found}, median {np.median(times):.2f} s")


if __name__ == "__main__":
    main()
