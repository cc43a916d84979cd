import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from eqsift import Formula, datasets
from eqsift.columns.names import safe_aliases

X = np.random.default_rng(0).uniform(1, 2, (300, 3))


def test_text_is_python_at_full_precision():
    formula = Formula("0.1234567890123456*(x0 + (x2))/sin(x1)^2")
    assert str(formula) == "0.1234567890123456*(x0 + x2)/sin(x1)**2"
    assert formula.rounded() == "0.1235*(x0 + x2)/sin(x1)**2"
    expected = eval(str(formula), {"sin": np.sin}, dict(zip(formula.names, X.T, strict=True)))
    np.testing.assert_allclose(formula.evaluate(X), expected, rtol=1e-14)


def test_numbered_names_are_positions():
    assert Formula("x2 - x0").names == ("x0", "x1", "x2")
    assert Formula("x2 - x0").variables == ["x0", "x2"]
    assert Formula("b/a").names == ("b", "a")
    assert np.array_equal(Formula("x1")(X), X[:, 1])


def test_one_input_may_be_a_flat_array_and_have_any_name():
    formula = Formula("lambda/8")
    assert formula(np.array([8, 16])).tolist() == [1, 2]
    assert f"{formula}" == formula.rounded(10**6) == "lambda_/8"


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.astype(">f8"),
        lambda X: X.astype(object),
        lambda X: np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape),
        lambda X: np.rec.fromarrays(X.T, names="a,b,c"),
        lambda X: pd.DataFrame(X),
        lambda X: pd.DataFrame(X, columns=["a", "b", "c"])[["c", "a"]].assign(note="text"),
        lambda X: pl.DataFrame(X, schema=["a", "b", "c"]).select("c", "b", "a"),
        lambda X: {"c": X[:, 2], "a": list(X[:, 0])},
    ],
)
def test_every_kind_of_table_gives_the_same_values(view):
    assert np.array_equal(Formula("a/c", ["a", "b", "c"])(view(X)), X[:, 0] / X[:, 2])


@pytest.mark.parametrize("order", "CF")
def test_threads_share_a_large_table(order):
    large = np.asarray(np.random.default_rng(0).normal(size=(200_003, 3)), order=order)
    assert np.array_equal(Formula("x0*x2").evaluate(large, n_jobs=3), large[:, 0] * large[:, 2])


def test_a_scalar_stands_for_a_whole_column():
    assert Formula("2*pi*sqrt(l/g)")({"l": [1, 4], "g": 1}).tolist() == [2 * math.pi, 4 * math.pi]


def test_missing_values_give_nan():
    frame = pd.DataFrame({"a": pd.array([1, None], dtype="Int64")})
    masked = np.ma.masked_equal([[1], [-999]], -999)
    for table in (frame, pl.DataFrame({"a": [1, None]}), masked):
        np.testing.assert_array_equal(Formula("a + 1")(table), [2, np.nan])


def test_aliases_are_distinct_identifiers_and_safe_names_keep_theirs():
    assert safe_aliases(
        [
            "lambda",
            "Temp (°C)",
            "Temp_C",
            "yield %",
            "exp",
            "pi",
            "N",
            "θ",
            "µ",
            "μ",
            "x²",
            "2θ",
            "%",
            "lambda_",
        ]
    ) == {
        "lambda": "lambda_2",
        "Temp (°C)": "Temp_C_2",
        "Temp_C": "Temp_C",
        "yield %": "yield_",
        "exp": "exp_",
        "pi": "pi_",
        "N": "N",
        "θ": "θ",
        "µ": "μ_2",
        "μ": "μ",
        "x²": "x2",
        "2θ": "x_2θ",
        "%": "x12",
        "lambda_": "lambda_",
    }


def test_any_name_gets_an_alias_that_python_and_the_parser_both_read():
    rng = np.random.default_rng(0)
    names = list({"".join(map(chr, rng.integers(1, rng.choice([128, 0x3400]), 3))) for _ in range(2000)})
    for name, alias in safe_aliases(names).items():
        assert compile(alias, "", "eval").co_names == (alias,), name
        assert Formula.parse(f"2*{alias}").variables == [alias]


def test_pickle_keeps_names_and_values():
    formula = Formula("exp(-6400.123/Temp_C)", ["Temp (°C)", "unused"])
    assert pickle.loads(pickle.dumps(formula)) == formula


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Formula("a +"), "ends too early"),
        (lambda: Formula("__import__('os')"), "unknown function '__import__'"),
        (lambda: Formula("masss", ["mass"]), "did you mean 'mass'"),
        (lambda: Formula("a", ["a", "a"]), "2 columns are named 'a'"),
        (lambda: Formula("a*b")({"a": [1]}), "no column 'b'"),
        (lambda: Formula("a*b")({"a": [1], "b": [1, 2]}), "column 'a' has 1 rows"),
        (lambda: Formula("a*b")(X), "X has 3 columns"),
        (lambda: Formula("a")({"a": ["one"]}), "column 'a' holds text"),
        (lambda: datasets.make("keppler"), "did you mean 'kepler'"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", datasets.LAWS)
def test_datasets_follow_their_law(name):
    law = datasets.LAWS[name]
    X, y = datasets.make(name, 50, random_state=0)
    expected = eval(law.text, dict(vars(np)), dict(zip(law.ranges, X.T, strict=True)))
    np.testing.assert_allclose(y, expected, rtol=1e-9)
    noisy = datasets.make(name, 50, noise=0.1, random_state=0)[1]
    assert 0.05 < np.std(noisy - y) / np.std(y) < 0.2
