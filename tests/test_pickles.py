"""Pickles of fitted models: those of eqsift 0.1, and today's, which hold the model document."""

import copy
import io
import json
import pickle
from pathlib import Path

import eqsift
import numpy as np
import pandas as pd
import pytest

DATA = Path(__file__).parent / "data"
"""Pickles by eqsift 0.1, and what their models gave when they were fitted. Never write them anew."""
RECORDED = json.loads((DATA / "pickle-v1-recorded.json").read_bytes())
x, z = np.linspace(1, 4, 40), np.linspace(1, 3, 40)[np.arange(40) * 7 % 40]
X, Y = {"x (m)": x, "z": z}, 2.5 * x * z + 0.05 * np.sin(np.arange(40.0) ** 2)


def released(name):
    return pickle.loads((DATA / f"pickle-v1-{name}.pkl").read_bytes())


def again(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("name", RECORDED)
def test_an_old_pickle_predicts_as_recorded_and_can_be_stored_again(name, tmp_path):
    recorded, old = RECORDED[name], released(name)
    old.save(tmp_path / "model.json")
    for model in (old, again(old), eqsift.load(tmp_path / "model.json")):
        assert type(model) is type(old)
        if name == "rules":
            assert str(model.rules_) == recorded["rules"]
        else:
            parts = getattr(model, "estimators_", [model])
            assert [str(part.formula_) for part in parts] == recorded["formulas"]
            assert {part.loss_ for part in parts} == {"logistic" if name == "classes" else "squared"}
        for method, expected in recorded["gives"].items():
            given = np.array(getattr(model, method)(pd.DataFrame(recorded["X"])))
            assert given.tolist() == expected if name == "rules" else np.allclose(given, expected, 1e-9, 0)


def test_old_pickles_of_a_formula_a_front_a_summary_and_an_unfitted_model():
    formula, front, summary, unfitted = released("parts")
    assert str(formula) == str(front[front.pick].formula) == "2.5*x_m*z"
    assert formula({"x (m)": [2], "z": [3]}) == [15]
    assert isinstance(summary, eqsift.Account) and summary == released("formula").account_
    assert unfitted.get_params() == eqsift.SymbolicRegressor(max_time=3).get_params()


@pytest.mark.parametrize("name", ["warm", "formula"])
def test_an_old_pickle_can_be_warm_started_under_its_own_loss(name):
    model = released(name).set_params(warm_start=True)
    spent = model.n_evaluations_
    assert model.fit(X, Y).loss_ == "squared"
    assert model.score(X, Y) > 0.999
    assert name == "formula" or model.n_evaluations_ > 1.5 * spent


@pytest.mark.parametrize("name", RECORDED)
def test_a_pickle_gives_every_attribute_back_and_names_no_internal_class(name):
    model, named = released(name), set()
    model.note_ = "mine"

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            named.update([name] * module.startswith("eqsift"))
            return super().find_class(module, name)

    restored = Watcher(io.BytesIO(pickle.dumps(model))).load()
    assert named - {"Snapshot"} == {type(model).__name__}
    pairs = zip(*([each, *getattr(each, "estimators_", [])] for each in (model, restored)), strict=True)
    for ours, theirs in pairs:
        assert vars(ours).keys() == vars(theirs).keys()
        for key in vars(ours).keys() - {"estimators_", "_snapshot"}:
            np.testing.assert_equal(vars(theirs)[key], vars(ours)[key], key)


def absolute(y, p):
    return abs(y - p)


def test_a_pickle_keeps_what_a_file_cannot():
    labels = np.where(x > 2, "2020-01-01", "2021-01-01").astype("M8[D]")
    classifier = eqsift.SymbolicClassifier(max_evaluations=1e5, n_jobs=1).fit(X, labels)
    assert again(classifier).predict(X).dtype == labels.dtype
    with pytest.raises(ValueError, match="only classes that are text or numbers"):
        classifier.save("unwritten.json")
    model = eqsift.SymbolicRegressor(loss=absolute, max_evaluations=1e5, n_jobs=1)
    for each in (again, copy.deepcopy):
        assert each(model.fit(X, pd.Series(Y, name=np.str_("y")))).loss is absolute
        assert [part.n_jobs for part in each(model.fit(X, {"p": x, "q": z})).estimators_] == [1, 1]


def test_a_pickle_of_a_later_format_is_refused():
    state = released("formula").__getstate__()
    state["document"]["version"] = 2
    with pytest.raises(ValueError, match="format version 2"):
        eqsift.SymbolicRegressor().__setstate__(state)
