"""Tune a PID controller over 1,000 simulated scenarios, while running few of them for each candidate."""

import math

import eqsift
import numpy as np

STEPS, STEP_SECONDS = 60, 0.1
GOOD_ENOUGH = 0.015
STRATEGIES = {
    "coevolved, with layers": {},
    "coevolved": {"layering": False},
    "dynamic": {"fitness": "dynamic", "layering": False},
    "exact": {"fitness": "exact"},
}


class Controller:
    """A candidate is the logarithms of three gains. A sample is one cart to move one metre and hold there."""

    def __init__(self, n_samples=1000):
        self.n_samples = n_samples
        # Mass, friction, the slope's pull, and the motor's lag in seconds.
        low, high = [0.5, 0.1, -1.5, 0.1], [3.0, 2.0, 1.5, 0.5]
        self.scenarios = np.random.default_rng(0).uniform(low, high, (n_samples, 4)).tolist()

    def random(self, rng):
        return rng.uniform(-3, 4, 3)

    def mutate(self, gains, rng):
        return np.clip(gains + rng.normal(0, 10 ** rng.uniform(-1.5, 0), 3), -10, 10)

    def cross(self, first, second, rng):
        swapped = rng.random(3) < 0.5
        return np.where(swapped, second, first), np.where(swapped, first, second)

    def losses(self, gains, samples):
        return [simulate(*map(math.exp, gains), *self.scenarios[sample]) for sample in samples]


def simulate(proportional, integral, derivative, mass, friction, pull, lag):
    """The mean distance from the goal, with late errors counting more."""
    error, speed, force, summed, cost = 1.0, 0.0, 0.0, 0.0, 0.0
    for step in range(STEPS):
        summed += error * STEP_SECONDS
        wanted = proportional * error + integral * summed - derivative * speed
        force += (10 * math.tanh(wanted / 10) - force) * STEP_SECONDS / lag
        speed += (force + pull - friction * speed) / mass * STEP_SECONDS
        error -= speed * STEP_SECONDS
        cost += step * abs(error)
    return cost / STEPS**2


if __name__ == "__main__":
    for name, strategy in STRATEGIES.items():
        result = eqsift.evolve(Controller(), target_loss=GOOD_ENOUGH, random_state=0, **strategy)
        gains = np.exp(result.best).round(1)
        print(f"{name}: loss {result.loss:.4f} with gains {gains} after {result.n_evaluations:,} simulations")
