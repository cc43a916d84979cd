import io
import json
import pickle
import random
from pathlib import Path

import eqsift
import numpy as np
import pandas as pd
import pytest
from commands import invoke
from eqsift.saving.fields import Default, fields, without_defaults
from fitted import TARGET, X, Y, fitted
from sklearn.exceptions import NotFittedError

DATA = Path(__file__).parent / "data"
"""Files of format version 1, and what their models gave when they were fitted. Never write them anew."""
RECORDED = json.loads((DATA / "model-v1-recorded.json").read_bytes())
VERSION_1 = DATA / "model-v1-formula.json"


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().save("model.json")


def predictions(*arguments, **options):
    done = invoke("predict", *arguments, **options)
    assert done.exit_code == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), dtype=str).iloc[:, -1].to_numpy(float)


def test_a_loaded_model_is_the_saved_one():
    model, loaded = fitted(), eqsift.load("model.json")
    assert (loaded.front_, loaded.history_, loaded.target_name_) == (model.front_, model.history_, TARGET)
    assert (loaded.max_evaluations, loaded.random_state) == (5_000_000, 0)
    assert list(loaded.feature_names_in_) == list(X)
    for member in range(len(model.front_)):
        assert np.array_equal(loaded.choose(member).predict(X.iloc[:, ::-1]), model.choose(member).predict(X))


@pytest.mark.parametrize("seed", range(6))
def test_every_member_predicts_the_same_to_the_bit(seed):
    inputs = np.random.default_rng(seed).uniform(0.1, 4, (60, 3)) * 10.0 ** (seed * np.array([0, -5, 3]))
    target = np.sin(inputs[:, 0] * 2) * inputs[:, 1] / (1 + inputs[:, 2]) + np.exp(-inputs[:, 0]) * (seed % 2)
    model = eqsift.SymbolicRegressor(max_evaluations=1e6, random_state=seed, n_jobs=1).fit(inputs, target)
    model.save("model.json")
    for ours, theirs in zip(model.front_, eqsift.load("model.json").front_, strict=True):
        assert np.array_equal(ours.formula(inputs), theirs.formula(inputs)), ours.formula


def test_a_chosen_member_is_saved_as_the_pick():
    fitted().choose(1).save("model.json")
    assert eqsift.load("model.json").formula_ == fitted().front_[1].formula
    with pytest.raises(ValueError, match="no member 99"):
        fitted().choose(99)


@pytest.mark.parametrize("name", RECORDED)
def test_format_version_1_opens_whole_and_predicts_as_recorded(name):
    path, recorded = DATA / f"model-v1-{name}.json", RECORDED[name]
    model = eqsift.load(path)
    assert [str(part.formula_) for part in getattr(model, "estimators_", [model])] == recorded["formulas"]
    for method, expected in recorded["gives"].items():
        assert np.array(getattr(model, method)(recorded["X"])) == pytest.approx(np.array(expected), rel=1e-9)
    assert [len(part.cautions_) for part in getattr(model, "estimators_", [model])] == recorded["cautions"]
    model.save("again.json")
    before, after = (
        json.loads(Path(file).read_bytes()) | {"written_by": ""} for file in (path, "again.json")
    )
    assert after == before


@pytest.mark.parametrize("option", ["from_the_future", "checkpoint"])
def test_an_option_that_a_file_may_not_set_is_left_out(option, caplog):
    document = json.loads(VERSION_1.read_bytes())
    Path("model.json").write_text(json.dumps(document | {"options": {option: "x", "max_complexity": 9}}))
    model = eqsift.load("model.json")
    assert (model.front_, model.max_complexity) == (eqsift.load(VERSION_1).front_, 9)
    assert getattr(model, option, None) is None
    assert option in caplog.text


def test_an_optional_key_has_its_default_when_it_is_left_out():
    kinds = {"old": int, "new": Default(list[float], [])}
    for values, written in [({"old": 1, "new": []}, {"old": 1}), ({"old": 1, "new": [2.5]},) * 2]:
        assert without_defaults(values, kinds) == written
        assert fields(written, kinds) == values
    with pytest.raises(ValueError, match="'new' should be of type list"):
        fields({"old": 1, "new": "text"}, kinds)


def test_accounts_follow_the_aliases_of_today():
    Path("model.json").write_bytes(VERSION_1.read_bytes().replace(b"a_AU", b"older"))
    model, expected = eqsift.load("model.json"), eqsift.load(VERSION_1)
    assert "a_AU" in model.form_
    assert model.accounts_ == expected.accounts_
    assert np.array_equal(model.predict_interval([4.0]), expected.predict_interval([4.0]))
    Path("model.json").write_bytes(VERSION_1.read_bytes().replace(b"a (AU)", b"c1"))
    with pytest.raises(ValueError, match="'c1' is the name of both an input and a constant"):
        eqsift.load("model.json")


def test_a_model_keeps_the_loss_that_it_was_fitted_with():
    model = eqsift.load(VERSION_1).set_params(loss="huber")
    model.save("model.json")
    for each in (model, eqsift.load("model.json")):
        assert (each.loss_, len(each.cautions_), each.front_.figures) == ("squared", 1, {})


def test_neither_the_file_nor_a_pickle_holds_the_data():
    assert repr(float(Y[0])) not in Path("model.json").read_text(encoding="utf-8")
    assert Y[0].tobytes() not in pickle.dumps(fitted())


def test_an_unfitted_model_cannot_be_saved():
    with pytest.raises(NotFittedError):
        eqsift.SymbolicRegressor().save("other.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a saved model"),
        ({"kind": "other"}, "unknown kind 'other'"),
        ({"kind": "targets"}, "'models' is missing"),
        ({"pick": 999}, "no member 999"),
        ({"front": []}, "no member"),
        ({"front": [{"formula": "__import__('os').getcwd()"}]}, "unknown function"),
        ({"inputs": ["a"]}, "'inputs' should be"),
    ],
)
def test_a_wrong_file_is_refused(change, message):
    Path("model.json").write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | change))
    with pytest.raises(ValueError, match=f"cannot load model.json: .*{message}"):
        eqsift.load("model.json")


@pytest.mark.parametrize("content", [b"", b"[" * 100_000, b"\xff\xfe\xfd", b" " * (65 << 20)], ids=len)
def test_what_is_not_a_model_is_refused(content):
    Path("model.json").write_bytes(content)
    with pytest.raises(ValueError, match="cannot load"):
        eqsift.load("model.json")


def test_a_damaged_file_loads_or_is_refused():
    choose, refusals, in_accounts = random.Random(0).choice, 0, 0
    for _ in range(1000):
        parent = document = json.loads(VERSION_1.read_bytes())
        key = choose([*parent, *["front"] * 10])
        while isinstance(parent[key], dict | list) and parent[key] and choose([0, 1, 1, 1]):
            in_accounts += key == "account"
            parent = parent[key]
            key = choose(
                [*parent, *{"account"} & parent.keys()] if isinstance(parent, dict) else range(len(parent))
            )
        parent[key] = choose([None, True, -1, 10**400, 0.5, "", "(", "\ud800", [], [[]], {}, {"": {}}])
        Path("model.json").write_text(json.dumps(document))
        try:
            model = eqsift.load("model.json")
            assert np.shape([model.predict(np.ones((1, 1))), *model.predict_interval([1.0])]) == (3, 1)
            assert repr(model.account_).startswith(model.form_)
        except ValueError:
            refusals += 1
    assert 600 < refusals < 1000
    assert in_accounts > 30


def test_fit_saves_and_reports():
    pd.concat([X, Y], axis=1).to_csv("data.csv", sep=";", decimal=",", index=False)
    done = invoke(
        "fit", "data.csv", "--evaluations", "1e6", "--out", "new.json", "--report", "new.html", "--json"
    )
    model = eqsift.load("new.json")
    assert (str(model.formula_), model.target_name_) == (json.loads(done.stdout)["formula"], TARGET)
    assert "All 200 rows" in Path("new.html").read_text(encoding="utf-8")
    assert np.array_equal(predictions("new.json", "data.csv"), model.predict(X))


@pytest.mark.parametrize("output", ["data.csv", "missing/model.json", "."])
def test_an_output_that_cannot_be_written_is_refused_before_the_search(output):
    Path("data.csv").write_text("x,y\n1,2\n2,4\n")
    done = invoke("fit", "data.csv", "--out", output)
    assert (done.exit_code, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert Path("data.csv").read_text() == "x,y\n1,2\n2,4\n"


def test_predict_writes_a_line_for_each_row():
    table = X.iloc[:5, ::-1].rename(columns={"lambda": "Lambda"}).assign(note="ok", other=[1, 2, "?!", 4, 5])
    table.iloc[2, 3] = np.nan
    expected = fitted().predict(X[:5])
    expected[2] = np.nan
    np.testing.assert_array_equal(predictions("model.json", "-", input=table.to_csv(index=False)), expected)
    assert "line 4" in invoke("predict", "model.json", "-", input=table.to_csv(index=False)).stderr


def test_predict_keeps_columns_that_have_the_names_of_its_own():
    rows = "a (AU),lower,lower_2,upper,predicted_period\n4,1,2,mine,3\n"
    done = invoke("predict", VERSION_1, "-", "--interval", 0.95, input=rows)
    [row] = pd.read_csv(io.StringIO(done.stdout)).to_dict("records")
    assert list(row.values())[:5] == [4, 1, 2, "mine", 3]
    assert [row["lower_3"], row["upper_2"]] == pytest.approx(
        np.ravel(eqsift.load(VERSION_1).predict_interval(4))
    )
    assert "so the new one is 'predicted_period_2'" in done.stderr


def test_predict_notes_extrapolation_for_every_target():
    done = invoke("predict", DATA / "model-v1-targets.json", "-", input="x,z\n2,500\n")
    assert "1 row(s) extrapolate: 'z'" in done.stderr


def test_predict_with_another_member_into_a_file():
    X.to_parquet("new.parquet")
    for member in (0, 1):
        invoke("predict", "model.json", "new.parquet", "--member", member, "--out", "out.csv")
        table = eqsift.read_table("out.csv")
        assert np.array_equal(table[f"predicted_{TARGET}"], fitted().choose(member).predict(X))


def test_predict_matches_by_position_only_when_the_count_is_right():
    assert np.array_equal(
        predictions("model.json", "-", input=X.to_csv(index=False, header=False)), fitted().predict(X)
    )
    done = invoke("predict", "model.json", "-", input="1,2,3,4,5\n5,4,3,2,1\n")
    assert "exactly the model's 4 inputs" in done.stderr


def test_predict_does_not_take_one_input_for_another():
    model = eqsift.SymbolicRegressor(max_evaluations=1e5).fit({"t": Y, "T": X["N"]}, 2 * Y)
    model.save("model.json")
    assert "no column 't'" in invoke("predict", "model.json", "-", input="T\n1\n").stderr


@pytest.mark.parametrize("language", ["latex", "python", "c", "excel"])
def test_export(language):
    expected = getattr(fitted().front_[0].formula, f"to_{language}")()
    assert invoke("export", "model.json", "--to", language, "--member", 0).stdout.strip() == expected.strip()


def test_export_names_the_cells_and_aliases():
    done = invoke("export", VERSION_1, "--to", "excel", "--cell", "a (AU)=$C7")
    assert "POWER($C7,1.5" in done.stdout
    assert "a_AU is 'a (AU)'" in invoke("export", VERSION_1).stderr
    assert "Symbol('a (AU)', real=True)" in invoke("export", VERSION_1, "--to", "sympy").stdout


def test_constants_and_intervals_survive_saving():
    t = np.linspace(0, 4, 40)
    y = 3 * np.exp(-0.7 * t) + np.random.default_rng(0).normal(0, 0.02, 40)
    model = eqsift.SymbolicRegressor(template="a*exp(-b*t)", bounds={"b": (0, np.inf)}, random_state=0)
    model.fit({"t": t}, y, sigma=0.02).save("decay.json")
    loaded = eqsift.load("decay.json")
    assert (loaded.accounts_, loaded.bounds) == (model.accounts_, {"b": [0, None]})
    assert np.array_equal(loaded.predict_interval({"t": t}), model.predict_interval({"t": t}))
    loaded.report("decay.html", {"t": t}, y)
    page = Path("decay.html").read_text(encoding="utf-8")
    for shown in (
        "χ² / degrees of freedom",
        repr(model.constants_["b"]),
        f"{model.standard_errors_['b']:#.2g}",
    ):
        assert shown in page


def test_ones_own_operator_and_loss_are_not_needed_to_load():
    options = {"operators": ["*", "gauss(u) = exp(-u**2)"], "loss": lambda y, p: np.abs(y - p)}
    model = eqsift.SymbolicRegressor(**options, max_evaluations=1e6, random_state=0)
    model.fit(X[["N"]], 3 * np.exp(-(X["N"] ** 2))).save("own.json")
    loaded = eqsift.load("own.json")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert (loaded.loss_, list(loaded.front_.figures)) == ("function", ["loss"])
    assert "exp(" in invoke("export", "own.json", "--to", "c").stdout


def test_classify_and_fit_with_several_targets_save_their_models():
    X.assign(kind=np.where(X["N"] > 2, "big", "small")).to_csv("data.csv", index=False)
    invoke("classify", "data.csv", "--target", "kind", "--evaluations", "1e6", "--out", "kind.json")
    assert list(eqsift.load("kind.json").classes_) == ["big", "small"]
    invoke(
        "fit", "data.csv", "--target", "N", "--target", "lambda", "--evaluations", "1e5", "--out", "two.json"
    )
    header = invoke("predict", "two.json", "data.csv", "--interval", 0.9).stdout.splitlines()[0]
    assert header.endswith(",predicted_N,lower_N,upper_N,predicted_lambda,lower_lambda,upper_lambda")


def test_several_targets():
    model = eqsift.SymbolicRegressor(max_evaluations=1e6, random_state=0)
    model.fit(X, {"p": 2 * X["N"], "q": X["lambda"] ** 2}).save("two.json")
    assert np.array_equal(eqsift.load("two.json").predict(X), model.predict(X))
    written = invoke("predict", "two.json", "-", input=X.to_csv()).stdout
    assert np.array_equal(
        np.loadtxt(io.StringIO(written), skiprows=1, delimiter=",")[:, 4:], model.predict(X)
    )
    assert ",N,predicted_p,predicted_q\n" in written
    assert "--target" in invoke("export", "two.json").stderr
    assert invoke("export", "two.json", "--target", "q").stdout.strip() == str(model.formulas_[1])
    with pytest.raises(ValueError, match="use one of its estimators_"):
        model.report("two.html")


@pytest.mark.parametrize("labels", [["=low()", "high"], [1, 2, 3]])
def test_a_classifier(labels):
    y = np.array(labels)[pd.qcut(Y, len(labels), labels=False)]
    model = eqsift.SymbolicClassifier(max_evaluations=2e6, random_state=0).fit(X, y)
    model.save("classes.json")
    loaded = eqsift.load("classes.json")
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(loaded.predict(X), model.predict(X))
    rows = pd.concat([X, X[:1] * np.nan]).assign(note="a").to_csv(index=False)
    written = pd.read_csv(io.StringIO(invoke("predict", "classes.json", "-", input=rows).stdout), dtype=str)
    assert written["predicted_class"][:-1].tolist() == [str(c).replace("=", "'=") for c in model.predict(X)]
    assert written.iloc[-1].drop("note").isna().all()
    model.estimators_[0].report("class.html")
    assert "gives log-odds" in Path("class.html").read_text(encoding="utf-8")


def test_a_rule_classifier():
    inputs, labels = eqsift.datasets.multiplexer(1)
    model = eqsift.RuleClassifier(actions="inputs", max_evaluations=1e5, random_state=0).fit(inputs, labels)
    model.save("rules.json")
    loaded = eqsift.load("rules.json")
    assert (loaded.rules_, loaded.get_params()) == (model.rules_, model.get_params())
    assert np.array_equal(loaded.predict(inputs), model.predict(inputs))
    assert "holds rules" in invoke("export", "rules.json").stderr


def test_a_rule_file_of_version_1():
    model = eqsift.load(DATA / "model-v1-rules.json")
    assert str(model.rules_) == "if z <= 1.49 then out\nelse if x (m) > 2.04 then in\nelse out"
    assert model.predict(pd.DataFrame({"x (m)": [1.5, 3.5], "z": 2.0})).tolist() == ["out", "in"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([], "must end with"),
        ([{"conditions": [], "class": 2}], "class 2, and there are 2"),
        ([{"conditions": [], "input": -1}], "input -1"),
        ([{"conditions": [{"column": 2, "threshold": 1, "above": True}], "class": 0}], "input 2"),
        ([{"conditions": [{"column": 0, "threshold": 1, "above": True}], "class": 0}], "must end with"),
        ([3], "'conditions' is missing"),
    ],
)
def test_damaged_rules_are_refused(rules, message):
    document = json.loads((DATA / "model-v1-rules.json").read_bytes())
    Path("rules.json").write_text(json.dumps(document | {"rules": rules}))
    with pytest.raises(ValueError, match=message):
        eqsift.load("rules.json")
