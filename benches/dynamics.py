"""Known systems from one noisy trajectory each: python benches/dynamics.py [SEEDS] [long|short|held-out].

An equation is recovered when it has the true terms and no others, with constants within 5% on a long series
and 10% on a short one. The held-out systems had no part in tuning.
"""

import sys
import time

import numpy as np
from eqsift import Dynamics, Formula
from scipy.integrate import solve_ivp

# The equations, the start, the duration, the number of samples, and the noise as a share of the spread.
LONG = {
    "Lorenz": ({"x": "10*y - 10*x", "y": "28*x - x*z - y", "z": "x*y - 8/3*z"}, [-8, 8, 27], 20, 4000, 0.01),
    "Lotka-Volterra": ({"x": "1.1*x - 0.4*x*y", "y": "0.1*x*y - 0.4*y"}, [10, 5], 50, 2000, 0.01),
    "van der Pol": ({"x": "y", "y": "1.5*y - 1.5*x**2*y - x"}, [0.5, 0], 30, 2000, 0.01),
    "damped pendulum": ({"x": "y", "y": "-0.25*y - 5*sin(x)"}, [2.8, 0], 20, 2000, 0.01),
}
SHORT = {
    "A to B to C": ({"A": "-0.3*A", "B": "0.3*A - 0.1*B", "C": "0.1*B"}, [10, 0, 0], 30, 60, 0.01),
    "logistic growth": ({"n": "0.55*n - 0.3*n**2"}, [0.03], 14, 56, 0.03),
    "culture": ({"n": "0.8*n - 0.32*n**2"}, [0.05], 10, 60, 0.02),
    "cooling": ({"T": "2.6 - 0.12*T"}, [90], 30, 40, 0.02),
    "damped spring": ({"x": "v", "v": "-4*x - 0.3*v"}, [5, 0], 12, 120, 0.02),
    "predators": ({"x": "1.1*x - 0.04*x*y", "y": "0.01*x*y - 0.4*y"}, [80, 15], 30, 150, 0.03),
    "epidemic": ({"S": "-0.0004*S*I", "I": "0.0004*S*I - 0.1*I"}, [995, 5], 80, 80, 0.02),
}
HELD_OUT = {
    "dimerisation": ({"c": "-0.35*c**2"}, [2], 12, 40, 0.01),
    "draining tank": ({"h": "-0.21*sqrt(h)"}, [4], 17, 50, 0.01),
    "falling with drag": ({"v": "9.81 - 0.0062*v**2"}, [0], 14, 70, 0.02),
    "yeast": ({"n": "0.31*n - 0.00047*n**2"}, [9], 24, 48, 0.03),
    "drug absorption": ({"g": "-0.9*g", "p": "0.9*g - 0.23*p"}, [100, 0], 12, 48, 0.03),
    "short pendulum": ({"x": "y", "y": "-0.3*y - 3*sin(x)"}, [2.5, 0], 12, 100, 0.02),
    "short van der Pol": ({"x": "y", "y": "0.8*y - 0.8*x**2*y - x"}, [0.3, 0], 20, 150, 0.01),
}
RELATIVE = [SHORT["culture"], HELD_OUT["yeast"], HELD_OUT["drug absorption"]]
"""Here the noise is a share of each value instead."""
GROUPS = {"long": LONG, "short": SHORT, "held-out": HELD_OUT}


def measure(system, seed):
    """The times, the noisy states and the true equations. A long series is sampled at random times."""
    equations, start, duration, count, noise = system
    truths, rng = [Formula(text, list(equations)) for text in equations.values()], np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, duration, count)) if count > 1000 else np.linspace(0, duration, count)

    def rates(_, state):
        return [truth(state[None])[0] for truth in truths]

    states = solve_ivp(rates, (0, duration), np.array(start, float), "DOP853", t, rtol=1e-10, atol=1e-10).y.T
    states += (
        noise * (states if system in RELATIVE else states.std(axis=0)) * rng.standard_normal(states.shape)
    )
    return t, dict(zip(equations, states.T, strict=True)), truths


def terms(formula):
    expanded = formula.to_sympy().evalf().expand()
    return {str(term): float(weight) for term, weight in expanded.as_coefficients_dict().items()}


def matches(found, true, tolerance):
    if found.complexity > 2 * true.complexity:  # expanding such a formula can take minutes
        return False
    found, true = terms(found), terms(true)
    return found.keys() == true.keys() and all(abs(found[term] / true[term] - 1) < tolerance for term in true)


def main(seeds, groups):
    for group in groups:
        for name, system in GROUPS[group].items():
            hits, slowest = [], 0.0
            for seed in range(seeds):
                t, states, truths = measure(system, seed)
                began = time.process_time()
                model = Dynamics(random_state=seed).fit(t, states)
                slowest = max(slowest, time.process_time() - began)
                pairs = zip(model.formulas_, truths, strict=True)
                hits.append([matches(*pair, 0.05 if group == "long" else 0.1) for pair in pairs])
                if not all(hits[-1]):
                    print(f"{name}, seed {seed}:\n{model}")
            print(
                f"{name}: {np.all(hits, axis=1).sum()} of {seeds} seeds, {np.sum(hits)} of {np.size(hits)} "
                f"equations; slowest {slowest:.1f} s of CPU on all threads",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1, sys.argv[2:] or GROUPS)
