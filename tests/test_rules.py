import numpy as np
import pandas as pd
import pytest
from eqsift import RuleClassifier, evolve
from eqsift.datasets import multiplexer
from eqsift.rules import RuleProblem
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([RuleClassifier(max_evaluations=1_000_000, random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_multiplexer_outputs_the_addressed_bit():
    X, y = multiplexer(3)
    assert len(np.unique(X, axis=0)) == 2048
    assert (y == X[np.arange(2048), 3 + X[:, :3] @ [4, 2, 1]]).all()
    with pytest.raises(ValueError, match="from 1 to 4"):
        multiplexer(5)


@pytest.mark.parametrize("seed", range(3))
def test_defaults_solve_the_11_multiplexer_with_columns_in_any_order(seed):
    X, y = multiplexer(3)
    X = X[:, np.random.default_rng(seed).permutation(11)]
    assert RuleClassifier(random_state=seed).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("layering", [True, "k+1", "practical"])
def test_a_reported_solution_is_right_on_every_row(layering):
    X, y = multiplexer(3)
    result = evolve(RuleProblem.multiplexer(3), layering=layering, random_state=0)
    assert result.stop_reason == "exact"
    assert (result.best.predict(X) == y).all()
    assert "then the value of D" in str(result.best)


def test_rules_print_with_names_labels_and_short_thresholds():
    frame = pd.DataFrame({"age": np.arange(100.0), "noise": np.random.default_rng(0).random(100)})
    model = RuleClassifier(random_state=0).fit(frame, np.where(frame.age >= 18, "adult", "child"))
    assert str(model.rules_) in (
        "if age > 17.5 then adult\nelse child",
        "if age <= 17.5 then child\nelse adult",
    )


def test_an_input_action_picks_between_two_labels():
    X = np.tile([[0, 1], [1, 1]], (5, 1))
    model = RuleClassifier(random_state=0).fit(X, np.array(["no", "yes"])[X[:, 0]])
    assert str(model.rules_) == "always (yes if x0 = 1, no if x0 = 0)"
    assert model.predict([[1, 0], [0, 0]]).tolist() == ["yes", "no"]


def test_a_table_large_enough_for_layers_keeps_a_small_region():
    X = np.random.default_rng(0).integers(20, size=(40_000, 4))
    y = (X[:, 0] > 9) ^ ((X[:, 1] > 17) & (X[:, 2] < 2))
    assert RuleClassifier(random_state=0).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_rules": 0}, "max_rules must be"),
        ({"max_conditions": 9}, "max_conditions must be"),
        ({"max_rules": "many"}, "max_rules"),
        ({"actions": "class"}, "did you mean 'classes'"),
        ({"actions": "inputs"}, "a column of zeros and ones"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        RuleClassifier(**options).fit([[2.0], [3.0]], [0, 1])
