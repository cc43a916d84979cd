import numpy as np
import pytest
from known import as_function, model, noise, table, with_outliers
from scipy.optimize import minimize
from scipy.special import huber, xlogy

X = table(x=(1, 4), z=(1, 4))
x, z = X.values()
LAW = 2.7 * x**2 / z + 1.3
WEIGHTS = np.random.default_rng(3).uniform(0.2, 3, len(x))


def log_cosh(y, p):
    return np.logaddexp(y - p, p - y)


LOSSES = {
    "squared": lambda y, p, _: (y - p) ** 2,
    "absolute": lambda y, p, _: np.abs(y - p),
    "huber": lambda y, p, account: huber(account.huber_threshold, y - p),
    "relative": lambda y, p, _: (p / y - 1) ** 2,
    "log": lambda y, p, _: np.log(y / p) ** 2,
    "poisson": lambda y, p, _: 2 * (xlogy(y, y / p) - y + p),
    "loss(y, p) = max(0.9*(y - p), 0.1*(p - y))": lambda y, p, _: np.maximum(0.9 * (y - p), 0.1 * (p - y)),
    log_cosh: lambda y, p, _: log_cosh(y, p),
}


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: getattr(loss, "__name__", loss))
def test_the_loss_is_the_one_asked_for_and_a_refit_gains_nothing(loss):
    y = np.random.default_rng(0).poisson(5 * LAW) + 1.0
    fitted = model(10e6, loss=loss, max_complexity=16).fit(X, y, WEIGHTS)
    assert fitted.score(X, 5 * LAW + 1) > 0.9
    for member, account in zip(fitted.front_, fitted.accounts_, strict=True):
        predict, start = as_function(account, X)

        def total(shift, predict=predict, start=start, account=account):
            return np.average(LOSSES[loss](y, predict(start * (1 + shift)), account), weights=WEIGHTS)

        assert member.loss == pytest.approx(total(0), rel=1e-9)
        assert member.rmse == pytest.approx(np.average((y - member.formula(X)) ** 2, weights=WEIGHTS) ** 0.5)
        if len(start):
            with np.errstate(invalid="ignore"):
                assert minimize(total, 0 * start, method="Nelder-Mead").fun > member.loss * (1 - 1e-4), (
                    account
                )


@pytest.mark.parametrize("loss", ["absolute", "huber", "loss(y, p) = abs(y - p)"])
@pytest.mark.parametrize("scatter", [0, 0.05])
def test_a_robust_loss_finds_the_law_among_outliers(loss, scatter):
    y, _ = with_outliers(LAW + scatter * noise())
    fitted = model(loss=loss).fit(X, y)
    assert fitted.form_ == "c1*x**2/z + c2" or (scatter and fitted.form_ == "c1*x**2/z + 4/3")
    assert fitted.predict(X) == pytest.approx(LAW, rel=0.02 if scatter else 1e-9)


def test_predictors_chase_outliers_only_under_the_squared_loss():
    y, outliers = with_outliers(LAW + 0.05 * noise())

    def share(loss):
        held = model(60e6, loss=loss).fit(X, y).predictor_rows_
        return sum(held.get(row, 0) for row in outliers) / sum(held.values())

    assert share("huber") < 0.1 < share("squared")


def test_rows_without_weight_do_not_count():
    y, outliers = with_outliers(LAW, 0.3)
    weights = np.ones(len(y))
    weights[outliers] = 0
    assert model(loss="relative").fit(X, y, weights).predict(X) == pytest.approx(LAW)


def test_what_a_loss_function_raises_comes_back():
    calls = []

    def tires(y, p):
        calls.append(None)
        if len(calls) > 100:
            raise ZeroDivisionError("tired")
        return (y - p) ** 4

    with pytest.raises(ZeroDivisionError, match="tired"):
        model(1e12, loss=tires).fit(X, LAW + noise())


@pytest.mark.parametrize(
    ("loss", "y", "extras", "message"),
    [
        ("hubert", LAW, {}, "did you mean 'huber'"),
        ("relative", LAW * (x > 2), {}, "divides by the target"),
        ("poisson", -LAW, {}, "zero or more"),
        ("poisson", LAW, {"sigma": 1}, "sigma goes only with"),
        ("squared", LAW, {"sigma": x - 2}, "sigma must be positive"),
        ("loss(y, p) = y - p", LAW, {}, "lowest where the prediction equals the target"),
        (lambda y, p: np.mean((y - p) ** 2), LAW, {}, "one value for each row"),
    ],
)
def test_a_mistake_is_named(loss, y, extras, message):
    with pytest.raises(ValueError, match=message):
        model(loss=loss).fit(X, y, **extras)
