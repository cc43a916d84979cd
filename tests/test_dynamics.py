"""Differential equations from time series."""

import pickle

import numpy as np
import pytest
from commands import run
from eqsift import Dynamics
from known import noise, table
from scipy.integrate import solve_ivp


def predation(start, seed):
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, 30, 1000))
    rates = lambda _, s: [1.1 * s[0] - 0.4 * s[0] * s[1], 0.1 * s[0] * s[1] - 0.4 * s[1]]  # noqa: E731
    clean = solve_ivp(rates, t[[0, -1]], start, t_eval=t, rtol=1e-10, atol=1e-10).y
    return (
        t,
        clean.T,
        dict(
            zip(
                ["prey", "hunters"],
                clean + 0.01 * clean.std(1)[:, None] * rng.standard_normal(clean.shape),
                strict=True,
            )
        ),
    )


def test_equations_are_found_in_noisy_uneven_runs_and_simulate_a_new_one():
    times, _, runs = zip(predation([10, 5], 0), predation([4, 1], 1), strict=True)
    fitted = pickle.loads(pickle.dumps(Dynamics(random_state=0, max_evaluations=30e6).fit(times, runs)))
    assert [formula.complexity <= 11 for formula in fitted.formulas_] == [True, True]
    assert str(fitted).startswith("dprey/dt = ")
    t, clean, _ = predation([7, 2], 2)
    assert fitted.simulate({"hunters": 2, "prey": 7}, t) == pytest.approx(clean, rel=0.05)


@pytest.mark.parametrize(
    ("t", "states", "message"),
    [
        (np.arange(5.0), np.ones((5, 2)), "24 rows or more"),
        (np.arange(60.0) // 2, np.ones((60, 2)), "stands twice"),
        (np.arange(60.0), np.full((60, 2), np.nan), "NaN or infinity in row 0"),
        ([np.arange(60.0)] * 2, [{"a": np.ones(60)}, {"b": np.ones(60)}], "has the variables a"),
    ],
)
def test_a_mistake_in_a_time_series_is_named(t, states, message):
    with pytest.raises(ValueError, match=message):
        Dynamics().fit(t, states)


def test_the_dynamics_command_finds_a_decay_and_simulates_it(tmp_path):
    t, file = table(t=(0, 5))["t"], tmp_path / "decay.csv"
    np.savetxt(
        file, np.c_[t, 5 * np.exp(-0.73 * t) + 1e-3 * noise()], delimiter=",", header="t,n", comments=""
    )
    done = run("dynamics", file, "--evaluations", 5e6, "--seed", 0, "--simulate", tmp_path / "out.csv")
    assert done.stdout.startswith("dn/dt = -0.7"), done.stderr
    times, simulated = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1).T
    assert simulated == pytest.approx(5 * np.exp(-0.73 * times), rel=0.01)
