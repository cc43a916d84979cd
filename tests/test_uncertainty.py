import eqsift
import numpy as np
import pytest
from known import model, noise, table
from scipy import stats

X = table(x=(1, 4), z=(1, 4))
x, z = X.values()
DESIGN = np.column_stack([x, np.ones(len(x))])


def test_sigma_gives_chi2_and_absolute_errors():
    sigma = 0.1 * z
    y = 2.7 * x + 1.3 + 2 * sigma * noise()
    fitted = model(template="a*x + b").fit(X, y, sigma=sigma)
    scaled = DESIGN / sigma[:, None]
    assert fitted.covariance_ == pytest.approx(np.linalg.inv(scaled.T @ scaled))
    assert fitted.chi2_ == pytest.approx(np.sum(((y - fitted.predict(X)) / sigma) ** 2))
    relative = model(template="a*x + b").fit(X, y, sample_weight=sigma**-2)
    assert relative.covariance_ == pytest.approx(fitted.covariance_ * fitted.chi2_ / (len(y) - 2))


def test_a_plain_search_gives_the_textbook_errors_and_intervals():
    y = 27.7 * x + 37.9 + noise()
    fitted, line = model(5e6).fit(X, y), stats.linregress(x, y)
    assert fitted.form_ == "c1*x + c2"
    assert fitted.standard_errors_ == pytest.approx({"c1": line.stderr, "c2": line.intercept_stderr})
    variance = np.sum((y - fitted.predict(X)) ** 2) / (len(y) - 2)
    leverage = np.einsum("ij,ji->i", DESIGN, np.linalg.pinv(DESIGN))
    for has_noise in (True, False):
        low, high = fitted.predict_interval(X, 0.9, noise=has_noise)
        reach = stats.t(len(y) - 2).ppf(0.95) * np.sqrt(variance * (has_noise + leverage))
        assert (high - low) / 2 == pytest.approx(reach, rel=1e-6)


@pytest.mark.parametrize("loss", ["absolute", "huber", "relative", "poisson", "log"])
def test_errors_and_intervals_match_the_scatter_of_repeated_experiments(loss):
    rng, law = np.random.default_rng(0), 40 * x + 20
    draw = {"poisson": lambda: rng.poisson(law), "relative": lambda: rng.normal(law, 0.01 * law)}
    draw["log"] = lambda: rng.lognormal(np.log(law), 0.5)
    draw = draw.get(loss, lambda: rng.normal(law, 3))
    fits = [model(template="a*x + b", loss=loss, n_jobs=1).fit(X, draw()) for _ in range(80)]
    claimed = np.mean([fit.standard_errors_["a"] for fit in fits])
    assert np.std([fit.constants_["a"] for fit in fits]) == pytest.approx(claimed, rel=0.25)
    covered = [
        (low <= (y := draw())) & (y <= high) for low, high in (fit.predict_interval(X) for fit in fits)
    ]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_constants_that_stand_in_for_each_other_are_not_determined(tmp_path):
    fitted = model(template="a*b*x + c").fit(X, 2 * x + 0.1 * noise())
    assert np.isinf(list(fitted.standard_errors_.values())).tolist() == [True, True, False]
    assert "not determined" in repr(fitted.account_)
    fitted.save(tmp_path / "model.json")
    loaded = eqsift.load(tmp_path / "model.json")
    assert loaded.accounts_ == fitted.accounts_
    assert np.array_equal(loaded.predict_interval(X), fitted.predict_interval(X))


def test_the_constants_follow_the_chosen_member():
    fitted = model(5e6).fit(X, 27.7 * x + 37.9 + noise()).choose(0)
    assert list(fitted.constants_.values()) == [fitted.predict(X)[0]]


def test_formulas_are_ranked_on_the_rows_that_are_passed():
    law, held_out = 2.7 * x, table(seed=5, z=(1, 4), x=(1, 4))
    # Only in the rows to fit does z matter.
    fitted = model(10e6).fit(
        X, law + 0.3 * np.sin(3 * z), validation=(held_out, 2.7 * held_out["x"] + 0.01 * noise())
    )
    assert fitted.formula_.variables == ["x"]
    losses = [account.validation_loss for account in fitted.accounts_]
    assert losses == sorted(losses, reverse=True)
    errors = fitted.predict(held_out) - 2.7 * held_out["x"] - 0.01 * noise()
    assert fitted.account_.validation_loss == pytest.approx(np.mean(errors**2))


def test_a_fraction_of_the_rows_can_be_held_out():
    fitted = model(10e6, validation_fraction=0.25).fit(X, 27.7 * x + 37.9 + noise())
    assert fitted.form_ == "c1*x + c2"
    assert fitted.account_.degrees_of_freedom == 225 - 2
    assert fitted.account_.validation_loss == pytest.approx(1, rel=0.4)


@pytest.mark.parametrize(
    ("options", "validation", "message"),
    [
        ({"validation_fraction": 1.5}, None, "between 0 and 1"),
        ({"validation_fraction": 0.2}, (X, x), "not both"),
        ({}, 0.2, "set validation_fraction"),
        ({}, ({"x": x}, x), "no column 'z'"),
        ({}, (X, x * np.nan), "validation: the target contains NaN"),
        ({"preset": "schmidt-lipson"}, (X, x), "validation cannot be used with the preset"),
    ],
)
def test_a_mistake_in_the_validation_is_named(options, validation, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit(X, x, validation=validation)


@pytest.mark.parametrize("name", ["lambda", "\N{MICRO SIGN}"])
def test_an_interval_does_not_depend_on_what_a_constant_is_called(name):
    y = 3 * np.exp(-0.7 * x) + 0.01 * noise()
    odd, usual = (model(template=f"a*exp(-{rate}*x)").fit(X, y).predict_interval(X) for rate in (name, "k"))
    assert np.array(odd) == pytest.approx(np.array(usual))


@pytest.mark.parametrize(
    ("sigma", "message"),
    [(-1, "cannot be negative"), ([1, 2], "sigma has 2 rows"), (np.ones((300, 2)), "one-dimensional")],
)
def test_wrong_error_bars_for_an_interval_are_refused(sigma, message):
    fitted = model(template="a*x").fit(X, 2 * x + noise())
    for method, given in ((fitted.predict_interval, X), (fitted.predict_inverse, 2 * x)):
        with pytest.raises(ValueError, match=message):
            method(given, sigma=sigma)


def test_several_targets_have_their_own_cautions_and_error_bars():
    y = {"p": 2 * x + 0.1 * noise(), "q": 3 * x + 0.1 * noise() + 50 * (np.arange(300) == 5)}
    fitted = model(template="a*x", loss="squared").fit(X, y)
    assert fitted.cautions_ == [f"q: {fitted.estimators_[1].cautions_[0]}"]
    upper = fitted.predict_interval(X, sigma=np.tile([1, 2], (300, 1)))[1]
    for column, (each, sigma) in enumerate(zip(fitted.estimators_, [1, 2], strict=True)):
        assert upper[:, column] == pytest.approx(each.predict_interval(X, sigma=sigma)[1])
