"""Differential equations from time series."""

import json
import pickle
from pathlib import Path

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
        (np.arange(5.0), np.ones((5, 2)), "10 rows or more"),
        (np.arange(60.0) // 2, np.ones((60, 2)), "stands twice"),
        (np.arange(60.0), np.full((60, 2), np.nan), "'x0' has 0 values"),
        (np.arange(60.0), np.full((60, 2), np.inf), "'x0' is infinite in row 0"),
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


def solved(rates, start, t):
    return solve_ivp(rates, t[[0, -1]], start, "DOP853", t, rtol=1e-10, atol=1e-12).y.T


def jitter(shape, size, seed=0):
    return size * np.random.default_rng(seed).standard_normal(shape)


@pytest.fixture(scope="module")
def oven():
    """dT/dt = 12*heater - 0.3*T, where the heater is switched at some of the samples."""
    t = np.arange(400) / 10
    heater, heat = (np.sin(t * t / 90) > 0.2) * 1.0, np.full(400, 5.0)
    for k in range(399):
        heat[k + 1] = 40 * heater[k] + (heat[k] - 40 * heater[k]) * np.exp(-0.03)
    return t, heater, heat, quick().fit(t, {"T": heat + jitter(400, 0.2)}, inputs={"heater": heater})


def test_a_switched_input_is_read_and_gets_no_equation(oven, tmp_path):
    t, heater, heat, fitted = oven
    fitted.save(tmp_path / "oven.json")
    for model in (fitted, load(tmp_path / "oven.json"), pickle.loads(pickle.dumps(fitted))):
        assert (model.names_, model.input_kinds_) == (["T"], {"heater": "held"})
        assert model.predict({"T": [100, 0], "heater": [0, 3]})[:, 0] == pytest.approx([-30, 36], rel=0.02)
        assert model.simulate(model.start_, t, inputs={"heater": heater})[:, 0] == pytest.approx(
            heat, abs=0.25
        )
        assert (model.constants_, model.standard_errors_) == (fitted.constants_, fitted.standard_errors_)
    steady = fitted.simulate([0], [0, 100], inputs={"heater": 0.5})
    assert steady == pytest.approx(fitted.simulate([0], [0, 100], inputs={"heater": lambda _: 0.5}))
    assert steady[-1, 0] == pytest.approx(20, rel=0.01)
    with pytest.raises(ValueError, match="driven by 'heater'"):
        fitted.simulate([0], t)


def test_time_itself_can_be_an_input():
    t = np.linspace(0, 4, 80)
    fitted = quick().fit(t, {"x": 3 * np.exp(-0.35 * t * t) + jitter(80, 0.005)}, inputs={"t": t})
    assert fitted.simulate([7], [1, 2])[-1, 0] == pytest.approx(7 * np.exp(-1.05), rel=0.02)


def test_a_driven_spring_is_found_from_its_position_alone(tmp_path):
    t, force = np.linspace(0, 20, 300), lambda t: np.sin(0.11 * t * t)
    x = solved(lambda t, s: [s[1], 1.7 * force(t) - 2.6 * s[0] - 0.35 * s[1]], [1, -0.5], t)[:, 0]
    quick(order=2).fit(t, {"x": x + jitter(300, 0.01)}, inputs={"f": force(t)}).save(tmp_path / "spring.json")
    fitted = load(tmp_path / "spring.json")
    assert (fitted.order, fitted.names_, str(fitted.formulas_[0])) == (2, ["x", "x_dot"], "x_dot")
    assert fitted.predict(5 * np.eye(3))[:, 1] == pytest.approx([-13, -1.75, 8.5], rel=0.03)
    assert fitted.start_ == pytest.approx({"x": 1, "x_dot": -0.5}, abs=0.03)


EPIDEMIC = {"S": "-beta*S*I", "I": "beta*S*I - gamma*I"}


def epidemic(seed):
    """Twelve rows, and each variable lacks other ones."""
    t = np.linspace(0, 22, 12)
    path = solved(lambda _, s: [-7e-4 * s[0] * s[1], 7e-4 * s[0] * s[1] - 0.17 * s[1]], [980, 20], t)
    path += jitter(path.shape, 6, seed)
    path[[2, 7], 0] = path[[0, 5], 1] = np.nan
    return t, {"S": path[:, 0], "I": path[:, 1]}


def test_known_equations_share_constants_whose_errors_match_their_scatter():
    fits = [quick(template=EPIDEMIC).fit(*epidemic(seed)) for seed in range(20)]
    assert fits[0].forms_ == list(EPIDEMIC.values())
    for name, truth in {"beta": 7e-4, "gamma": 0.17}.items():
        errors = [(fit.constants_[name] - truth) / fit.standard_errors_[name] for fit in fits]
        assert 0.5 < np.sqrt(np.mean(np.square(errors))) < 1.8
    assert np.mean([fit.start_["I"] for fit in fits]) == pytest.approx(20, abs=1)


def test_bounds_and_given_constants_hold_in_the_fit_of_the_trajectory():
    known = {"template": EPIDEMIC, "bounds": {"gamma": (0.18, None)}, "constants": {"beta": 7e-4}}
    fitted = quick(**known).fit(*epidemic(0))
    assert fitted.constants_ == {"gamma": 0.18, "beta": 7e-4}
    assert list(fitted.standard_errors_) == ["gamma"]


def test_a_function_in_a_known_equation_is_searched_for():
    t = np.linspace(0, 12, 200)
    path = solved(lambda _, s: [s[1], -3.3 * np.sin(s[0]) - 0.22 * s[1]], [2.8, 0], t) + jitter(
        (200, 2), 0.005
    )
    fitted = quick(template={"a": "w", "w": "f(a) - damping*w"}).fit(t, {"a": path[:, 0], "w": path[:, 1]})
    assert fitted.constants_["damping"] == pytest.approx(0.22, rel=0.02)
    assert fitted.predict([[2.0, 0]])[0, 1] == pytest.approx(-3.3 * np.sin(2), rel=0.02)


def test_the_constants_of_a_chaotic_system_are_fitted_over_many_lyapunov_times():
    t = np.linspace(0, 30, 900)
    lorenz = lambda _, s: [9.3 * (s[1] - s[0]), s[0] * (31 - s[2]) - s[1], s[0] * s[1] - 2.4 * s[2]]  # noqa: E731
    path = solved(lorenz, [-5, 3, 25], t) + jitter((900, 3), 0.5)
    forms = {"x0": "s*(x1 - x0)", "x1": "x0*(r - x2) - x1", "x2": "x0*x1 - b*x2"}
    fitted = quick(template=forms).fit(t, path)
    assert fitted.constants_ == pytest.approx({"s": 9.3, "r": 31, "b": 2.4}, rel=0.01)
    assert str(fitted).count("within the noise") == 3


def test_blunders_do_not_move_the_constants():
    t = np.linspace(0, 10, 100)
    x = 5 * np.exp(-0.37 * t) + jitter(100, 0.01)
    x[[20, 55, 70]] += [3, 8, -2]
    assert quick().fit(t, {"x": x}).predict([[10.0]])[0, 0] == pytest.approx(-3.7, rel=0.005)


def test_the_stairs_of_a_rounded_series_are_taken_for_noise():
    t = np.arange(500.0)
    fitted = quick().fit(t, {"T": np.round(18 + 55 * np.exp(-t / 140))})
    assert fitted.predict([[18.0], [158]])[:, 0] == pytest.approx([0, -1], abs=0.02)
    assert "within the noise" in str(fitted)


def test_edited_equations_keep_to_the_operators():
    t = np.linspace(0, 6, 80)
    x = solved(lambda _, s: 0.3 - np.sin(s), [-2.5], t) + jitter((80, 1), 0.01)
    [formula] = quick(operators=["+", "-", "*"], max_complexity=15).fit(t, x).formulas_
    assert {node.op for node in formula.nodes()} <= {"+", "-", "*", "neg", "input", "constant", "parameter"}
    assert formula.complexity <= 15


def given(**rates):
    """A model with exactly these equations."""
    t = np.linspace(0, 1, 12)
    return quick(template=rates).fit(t, {name: 2 + (1 + index) * t for index, name in enumerate(rates)})


def test_each_variable_is_simulated_to_its_own_scale():
    t = np.array([0, 2, 4, 6])
    path = given(big="0.2*big", small="-3*small").simulate([1e9, 1e-7], t)
    assert path == pytest.approx(np.c_[1e9 * np.exp(0.2 * t), 1e-7 * np.exp(-3 * t)], rel=1e-4, abs=0)


def test_a_stiff_system_is_simulated():
    path = given(slow="-slow", fast="1e7*(slow - fast)").simulate([1, 0], [0, 5])
    assert path[-1] == pytest.approx(np.exp([-5, -5]), rel=1e-5)


@pytest.mark.parametrize(
    ("rate", "message"),
    [
        ("x**2", r"t = (1|0\.9999\d*),"),
        ("1 - 2*step(x)", "t = 1.*steps became tiny"),
        ("log(x) - 1", "not finite"),
    ],
)
def test_a_simulation_that_cannot_go_on_says_where_it_stopped(rate, message):
    with pytest.raises(ValueError, match=message):
        given(x=rate).simulate([1], [0, 3])


def test_the_plot_and_the_report_show_the_path_with_its_band(tmp_path):
    pytest.importorskip("matplotlib").use("agg")
    t, counts = epidemic(0)
    fitted = quick(template={"S<b>": "-beta*S_b*I", "I": "beta*S_b*I - gamma*I"})
    fitted.fit(t, data := {"S<b>": counts["S"], "I": counts["I"]}).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    _, ill, portrait = loaded.plot(t, data).axes
    assert (portrait.get_xlabel(), portrait.get_ylabel()) == ("S<b>", "I")
    assert ill.lines[0].get_ydata()[-1] == pytest.approx(fitted.simulate(fitted.start_, t)[-1, 1])
    across, up = ill.collections[1].get_paths()[0].vertices.T
    assert 2 < np.ptp(up[across == t[-1]]) < 25
    with pytest.raises(ValueError, match="holds no data"):
        loaded.plot()
    fitted.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<b>," not in page and "gamma" in page and "Its band is 95%" in page


def test_the_command_takes_inputs_equations_order_and_gaps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    t = np.linspace(0, 10, 101)
    x = solved(lambda t, s: [s[1], np.cos(t) - 5.3 * s[0]], [1, 0], t)[:, 0]
    rows = [
        f"{a:.1f},{'' if k % 7 == 3 else f'{b:.4f}'},{np.cos(a):.6f}" for k, (a, b) in enumerate(np.c_[t, x])
    ]
    Path("rig.csv").write_text("\n".join(["t,x,u", *rows]))
    known = ["--order", 2, "--input", "u", "--equation", "x=u - k*x"]
    done = run("dynamics", "rig.csv", *known, "--json", "--simulate", "out.csv", "--report", "page.html")
    assert json.loads(done.stdout)["constants"] == pytest.approx({"k": 5.3}, rel=1e-3), done.stderr
    assert np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 1] == pytest.approx(x, abs=2e-3)
    assert "x_dot" in Path("page.html").read_text()


def test_a_released_file_simulates_and_says_what_it_lacks():
    old = load(Path(__file__).parent / "data" / "model-v1-dynamics.json")
    start = np.ones(len(old.names_))
    assert np.diff(old.simulate(start, [0, 1e-5]), axis=0) == pytest.approx(
        1e-5 * old.predict([start]), rel=1e-3
    )
    with pytest.raises(AttributeError, match="fit it again"):
        _ = old.start_
