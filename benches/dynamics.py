"""Four classic systems from one unevenly sampled trajectory each, with 1% noise and default settings.

A system is recovered when each equation has the true terms and no others, with constants within 5%.
"""

import sys
import time

import numpy as np
from eqsift import Dynamics, Formula
from scipy.integrate import solve_ivp

# The equations, the start, the duration and the number of samples.
SYSTEMS = {
    "Lorenz": ({"x": "10*y - 10*x", "y": "28*x - x*z - y", "z": "x*y - 8/3*z"}, [-8, 8, 27], 20, 4000),
    "Lotka-Volterra": ({"x": "1.1*x - 0.4*x*y", "y": "0.1*x*y - 0.4*y"}, [10, 5], 50, 2000),
    "van der Pol": ({"x": "y", "y": "1.5*y - 1.5*x**2*y - x"}, [0.5, 0], 30, 2000),
    "damped pendulum": ({"x": "y", "y": "-0.25*y - 5*sin(x)"}, [2.8, 0], 20, 2000),
}


def terms(formula):
    expanded = formula.to_sympy().evalf().expand()
    return {str(term): float(weight) for term, weight in expanded.as_coefficients_dict().items()}


def matches(found, true):
    found, true = terms(found), terms(true)
    return found.keys() == true.keys() and all(abs(found[term] / true[term] - 1) < 0.05 for term in true)


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
for name, (equations, start, duration, count) in SYSTEMS.items():
    truths, recovered, slowest = [Formula(text, list(equations)) for text in equations.values()], 0, 0.0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        t = np.sort(rng.uniform(0, duration, count))
        rates = lambda _, state, truths=truths: [truth(state[None])[0] for truth in truths]  # noqa: E731
        states = solve_ivp(
            rates, (0, duration), np.array(start, float), "DOP853", t, rtol=1e-10, atol=1e-10
        ).y.T
        states += 0.01 * states.std(axis=0) * rng.standard_normal(states.shape)
        began = time.process_time()
        model = Dynamics(random_state=seed).fit(t, dict(zip(equations, states.T, strict=True)))
        slowest = max(slowest, time.process_time() - began)
        recovered += (is_recovered := all(map(matches, model.formulas_, truths)))
        if not is_recovered:
            print(f"{name}, seed {seed}:\n{model}")
    print(
        f"{name}: {recovered} of {len(seeds)} seeds; slowest {slowest:.1f} s of CPU on all threads",
        flush=True,
    )
