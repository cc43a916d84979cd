"""Known formulas, and tables drawn from them."""

from dataclasses import dataclass
from math import pi

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Floats
from eqsift.formula import Formula


@dataclass(frozen=True)
class Law:
    """A formula with the range of each of its inputs."""

    text: str
    ranges: dict[str, tuple[float, float]]

    @property
    def formula(self) -> Formula:
        """The law, over its inputs in the order of `ranges`."""
        return Formula(self.text, list(self.ranges))

    def sample(
        self, n_samples: int = 200, noise: float = 0.0, random_state: int | None = None
    ) -> tuple[Floats, Floats]:
        """Draw `(X, y)` uniformly. `noise` is Gaussian, as a fraction of the standard deviation of `y`."""
        rng = np.random.default_rng(random_state)
        low, high = np.transpose(list(self.ranges.values()))
        X = rng.uniform(low, high, (n_samples, len(self.ranges)))
        y = self.formula.evaluate(X)
        return X, y + rng.normal(0, noise * y.std(), n_samples)


_UNIT = {"x": (-1.0, 1.0)}

LAWS = {
    # The test functions of Schmidt & Lipson (2008). docs/reference.md says which ranges are reconstructed.
    "f1": Law("1.5*x**2 - x**3", {"x": (-5, 5)}),
    "f2": Law("exp(abs(x))*sin(x)", {"x": (-9.7, 9.7)}),
    "f3": Law("x**2*exp(sin(x)) + x + sin(pi/4 - x**3)", {"x": (-14, 14)}),
    "p2": Law("x**2 + x", _UNIT),
    "p3": Law("x**3 + x**2 + x", _UNIT),
    "p4": Law("x**4 + x**3 + x**2 + x", _UNIT),
    "p5": Law("x**5 + x**4 + x**3 + x**2 + x", _UNIT),
    "quintic": Law("x**5 - 2*x**3 + x", _UNIT),
    "sextic": Law("x**6 - 2*x**4 + x**2", _UNIT),
    "cos2x": Law("cos(2*x)", {"x": (0, 2 * pi)}),
    # Classic laws in SI units, but for Kepler's in years and astronomical units.
    "kepler": Law("a**1.5", {"a": (0.3, 30)}),
    "gravity": Law("6.674e-11*m1*m2/r**2", {"m1": (1e23, 1e25), "m2": (1e21, 1e23), "r": (1e8, 1e9)}),
    "pendulum": Law("2*pi*sqrt(length/g)", {"length": (0.1, 3), "g": (1.6, 25)}),
    "ideal_gas": Law("8.314*n*T/V", {"n": (0.5, 5), "T": (200, 600), "V": (0.01, 0.1)}),
    "projectile": Law("v**2*sin(2*angle)/g", {"v": (5, 50), "angle": (0.1, 1.4), "g": (1.6, 25)}),
    "arrhenius": Law("2e9*exp(-6400/T)", {"T": (280, 400)}),
    "michaelis_menten": Law("vmax*s/(km + s)", {"vmax": (1, 10), "km": (0.1, 5), "s": (0.1, 10)}),
}


def make(
    name: str, n_samples: int = 200, noise: float = 0.0, random_state: int | None = None
) -> tuple[Floats, Floats]:
    """Draw `(X, y)` from one of `LAWS`, as `Law.sample` does."""
    if name not in LAWS:
        raise ValueError(f"unknown law {name!r}; {_core.suggest(name, list(LAWS))}")
    return LAWS[name].sample(n_samples, noise, random_state)
