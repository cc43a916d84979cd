"""Differential equations from time series."""

import json
import pickle

import numpy as np
import pytest
from commands import run
from eqsift import Dynamics, Formula, load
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
    assert "dn/dt = -0.7" in done.stdout, done.stderr
    times, simulated = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1).T
    assert simulated == pytest.approx(5 * np.exp(-0.73 * times), rel=0.01)


def quick(**options):
    return Dynamics(random_state=0, max_evaluations=10e6, n_jobs=1, **options)


@pytest.fixture
def chain():
    """A turns into B, which decays: 60 rows with 1% noise."""
    t = np.arange(0, 30, 0.5)
    clean = np.array([10 * np.exp(-0.3 * t), 15 * (np.exp(-0.1 * t) - np.exp(-0.3 * t))])
    noisy = clean + 0.01 * clean.std(1)[:, None] * np.random.default_rng(0).standard_normal(clean.shape)
    return t, dict(zip(["A (mM)", "B (mM)"], noisy, strict=True))


def test_a_short_smooth_series_gives_its_law_and_not_the_splines_errors(chain):
    fitted = quick().fit(*chain)
    far = np.array([[30.0, 1.0], [1.0, 30.0]])
    assert fitted.predict(far) == pytest.approx(far @ [[-0.3, 0.3], [0, -0.1]], rel=0.03)
    for model, misfits in zip(fitted.estimators_, fitted.misfits_, strict=True):
        assert misfits[model.front_.pick] == pytest.approx(1, abs=0.15)
        assert misfits[0] > 10
    assert str(fitted).count("within the noise") == 2
    assert str(fitted).endswith("where A_mM is 'A (mM)', B_mM is 'B (mM)'")


def test_growth_with_relative_noise_is_found_to_be_logistic():
    t = np.arange(0, 14, 0.25)
    n = 1.8 / (1 + 60 * np.exp(-0.55 * t)) * (1 + 0.02 * np.random.default_rng(0).standard_normal(len(t)))
    far = np.array([[0.01], [5.0]])
    truth = Formula("0.55*n*(1 - n/1.8)")
    assert quick().fit(t, {"n": n}).formulas_[0](far) == pytest.approx(truth(far), rel=0.05)


def test_a_missing_variable_is_pointed_out():
    t = np.arange(0, 10, 0.04)
    x = np.exp(-0.25 * t) * np.cos(7.3 * t) + 0.01 * np.random.default_rng(0).standard_normal(len(t))
    assert "explains NOTHING. A variable may be missing" in str(quick().fit(t, {"x": x}))


def test_clean_constant_and_steady_variables_raise_no_alarm():
    t = np.linspace(0, 10, 60)
    fitted = quick().fit(t, {"x": np.exp(-t / 2), "zero": 0 * t, "level": 0 * t + 7.3, "clock": 2 * t})
    state = [[3.0, 0, 7.3, 40]]
    assert fitted.predict(state)[0] == pytest.approx([-1.5, 0, 0, 2], abs=1e-3)
    assert "missing" not in str(fitted)


def test_a_saved_model_forecasts_and_choose_changes_the_system(chain, tmp_path):
    fitted = quick().fit(*chain)
    fitted.save(path := tmp_path / "chain.json")
    loaded = load(path)
    assert str(loaded) == str(fitted)
    forecast = loaded.simulate({"B_mM": 0, "A (mM)": 20}, [0, 5])
    assert (forecast == fitted.simulate([20, 0], [0, 5])).all()
    assert forecast[-1, 0] == pytest.approx(20 * np.exp(-1.5), rel=0.02)
    constant = loaded.estimators_[0].choose(0).formula_
    assert loaded.formulas_[0] == constant
    assert loaded.simulate([20, 0], [0, 5])[-1, 0] == pytest.approx(20 + 5 * float(str(constant)))
    assert "NOTHING" in str(loaded)
    for start, message in [({"A_mM": 1}, "a value for each of 'A"), ({"A": 1, "Z": 1}, "no column 'Z'")]:
        with pytest.raises(ValueError, match=message):
            loaded.simulate(start, [0, 1])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"misfits": [[1.0]]}))
    with pytest.raises(ValueError, match="do not agree"):
        load(path)


def test_the_command_shows_fronts_saves_and_forecasts(chain, tmp_path):
    file, out, saved = (tmp_path / name for name in ("chain.csv", "out.csv", "model.json"))
    np.savetxt(
        file, np.c_[chain[0], *chain[1].values()], delimiter=",", header="t,A (mM),B (mM)", comments=""
    )
    forecast = ["--simulate", out, "--until", 40, "--start", "A=20"]
    done = run("dynamics", file, "--evaluations", 10e6, "--seed", 0, "--out", saved, *forecast)
    assert done.stdout.count("complexity") == 2, done.stderr
    assert f"{load(saved)}\n\n" in done.stdout
    times, a, _ = np.loadtxt(out, delimiter=",", skiprows=1).T
    assert times == pytest.approx(np.arange(0, 40.1, 0.5))
    assert a == pytest.approx(20 * np.exp(-0.3 * times), abs=0.1)
    assert "after the first time" in run("dynamics", file, "--simulate", out, "--until", -1).stderr
