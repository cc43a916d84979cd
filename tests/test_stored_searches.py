"""Searches that go on from formulas alone: checkpoints of other releases, and the fronts of stored models.

`python tests/test_stored_searches.py 2` writes the samples of format 2 that are missing.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from eqsift import Formula, SymbolicRegressor

DATA = Path(__file__).parent / "data"
A = np.arange(1.0, 41.0)
ROWS, Y = {"a": A}, A * A + A * 37 % 11
# Each way to fit stores a state of its own.
METHODS = {
    "tuned": {"islands": 1},
    "guided": {"islands": 1, "template": "k*a + f(a)", "loss": "huber"},
    "preset": {"preset": "schmidt-lipson"},
    "named": {"islands": 1, "operators": ["+", "*", "bowl(u) = u*u + sin(u)"], "constants": {"c": 4.87}},
}
# Each sample's loss, the work that it spent, and its last pick.
SAMPLES = {
    (1, "tuned"): ("squared", 203_301, "a**2 + 4.999999999999951"),
    (1, "guided"): ("huber", 203_335, "0.18221793813950266*a + a**2"),
    (1, "named"): ("squared", 202_142, "a*a + 4.87"),
    (1, "preset"): (
        "squared",
        200_491,
        "C - cos(a/C + (C + (a*a + C))) + a*a".replace("C", "3.316218184045532"),
    ),
    (2, "tuned"): ("auto", 1_501_078, "a**2 + 5.0000000000000275"),
    (2, "guided"): ("huber", 1_500_344, "-0.005816135084425787*a + (a**2 + 5.119230769230763)"),
    (2, "named"): ("auto", 1_502_119, "a*a + 4.87"),
    (2, "preset"): (
        "squared",
        1_500_347,
        "exp(sin(exp(C)*(a + exp(exp(sin(C)))))) + a*log(abs(exp(log(abs(exp(a) + log(abs(cos(C) - a))"
        "*(exp(sin(C*exp(a + a)))*(a*a + C/a))))))) + C".replace("C", "3.3652106398668375"),
    ),
}


def fit(checkpoint, evaluations, method, **options):
    options = {"max_evaluations": evaluations, "random_state": 0, **METHODS[method], **options}
    weights = 1 + A % 3 if method == "named" else None
    return SymbolicRegressor(checkpoint=checkpoint, **options).fit(ROWS, Y, weights)


def copy_of_sample(folder, version, method):
    path = folder / "run.ckpt"
    path.write_bytes((DATA / f"checkpoint-v{version}-{method}.ckpt").read_bytes())
    return path


@pytest.mark.parametrize(("version", "method"), SAMPLES)
def test_a_stored_checkpoint_opens_whole_and_goes_on_under_its_own_loss(tmp_path, version, method):
    loss, spent, pick = SAMPLES[version, method]
    path, pick = copy_of_sample(tmp_path, version, method), Formula(pick)
    opened = fit(path, 1, method)
    assert (opened.loss_, opened.n_evaluations_) == (loss, spent)
    assert str(pick) in [str(step["formula"]) for step in opened.history_[-2:]]
    # With no work left, only the stored front can hold a formula so near. Its numbers are fitted again.
    assert min(abs(member.formula(ROWS) - pick(ROWS)).max() for member in opened.front_) < 0.5
    later = fit(path, 3 * spent, method)
    assert later.loss_ == loss
    assert later.n_evaluations_ >= 2 * spent
    assert later.history_[: len(opened.history_)] == opened.history_
    assert later.score(ROWS, Y) > 0.9999


def test_an_old_checkpoint_keeps_what_its_last_round_had_found(tmp_path):
    # That round had `0.9957*a**2 + 3.64` for the hole. Either of its numbers betters the stored pick.
    opened, stored = fit(copy_of_sample(tmp_path, 1, "guided"), 1, "guided"), Formula(SAMPLES[1, "guided"][2])
    short = min(member.rmse for member in opened.front_ if member.complexity <= 13)
    assert short < 0.95 * np.sqrt(np.mean((stored(ROWS) - Y) ** 2))


def test_an_old_checkpoint_takes_its_own_loss_by_name_and_refuses_another(tmp_path):
    path = copy_of_sample(tmp_path, 1, "tuned")
    with pytest.raises(ValueError, match='loss was "squared", and is now "auto"'):
        fit(path, 1, "tuned", loss="auto")
    with pytest.raises(ValueError, match="max_complexity was 100, and is now 30"):
        fit(path, 1, "tuned", max_complexity=30)
    assert fit(path, 1, "tuned", loss="squared", max_complexity=100).n_evaluations_ == 203_301


@pytest.mark.parametrize(
    "options",
    [
        {"template": "a*exp(-b*t) + f(z)"},
        {"template": "a*exp(-b*t) + c*z**n", "bounds": {"b": (0, None)}},
        {"template": "f(t) + g(z)"},
        {"units": {"t": "s", "z": "m"}, "target_unit": "m**2", "dimensional_constants": True},
        {"units": {"t": "1", "z": "m"}, "target_unit": "m"},
        {"operators": ["+", "*", "decay(u) = exp(-u)"]},
        {"constants": {"k": 0.7123}, "structure": {"numbers": "integer"}},
        {"preset": "schmidt-lipson"},
        {"guesses": ["z"]},
        {"origin": 57300},
    ],
    ids=str,
)
def test_a_warm_start_keeps_the_pick_of_a_stored_model_whatever_is_known(options):
    options, rng = dict(options), np.random.default_rng(0)
    t, z = rng.uniform(0, 4, 60), rng.uniform(1, 3, 60)
    rows, y = {"t": t + options.pop("origin", 0), "z": z}, 3 * np.exp(-0.7123 * t) - 1.3 * z**2
    y += rng.normal(0, 0.01, 60)
    first = SymbolicRegressor(max_evaluations=3e6, random_state=0, **options).fit(rows, y)
    stored = pickle.loads(pickle.dumps(first)).set_params(warm_start=True, max_evaluations=1).fit(rows, y)
    errors = [np.std(member.formula(rows) - y) for member in stored.front_]
    assert min(errors) < 1.1 * np.std(first.predict(rows) - y), (first.formula_, stored.formula_)
    assert stored.loss_ == first.loss_


if __name__ == "__main__":
    for name in METHODS:
        if not (sample := DATA / f"checkpoint-v{sys.argv[1]}-{name}.ckpt").exists():
            made = fit(sample, 1_500_000, name)
            print(name, made.loss_, made.n_evaluations_, made.history_[-1]["formula"], sep=" | ")
