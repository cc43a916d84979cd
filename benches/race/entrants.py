"""Each entrant fits (X, y) on one thread and returns its pick, over x0, x1, ..."""

import warnings
from functools import partial

ARITHMETIC = "add,sub,mul,div,sin,cos,exp,log,sqrt,constant,variable"
COMMON = ["+", "-", "*", "/", "pow", "square", "sqrt", "exp", "log", "sin", "cos"]
RARE = ["tan", "tanh", "asin", "acos", "abs", "atan", "min", "max", "erf", "logistic", "step"]


def eqsift(X, y, seconds, seed, **options):
    from eqsift import SymbolicRegressor

    model = SymbolicRegressor(max_time=seconds, n_jobs=1, random_state=seed, **options)
    return str(model.fit(X, y).formula_)


def operon(X, y, seconds, seed, **options):
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        objectives=["r2", "length"],
        max_time=round(seconds),
        generations=10**6,
        max_evaluations=10**12,
        n_threads=1,
        random_state=seed,
        model_selection_criterion="bayesian_information_criterion",
        **options,
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)
    names = [f"x{i}" for i in range(X.shape[1])]
    return model.get_model_string(model.model_, 40, names).replace("^", "**")


def rils_rols(X, y, seconds, seed):
    from rils_rols.rils_rols import RILSROLSRegressor

    model = RILSROLSRegressor(max_fit_calls=10**9, max_time=round(seconds), random_state=seed)
    model.fit(X, y)
    return str(model.model_string())


def linear(X, y, seconds, seed):
    from sklearn.linear_model import LinearRegression

    model = LinearRegression().fit(X, y)
    return " + ".join([str(model.intercept_), *(f"{weight}*x{i}" for i, weight in enumerate(model.coef_))])


for_laws = {"max_length": 25, "population_size": 500, "optimizer_iterations": 5, "epsilon": 1e-9}
# The settings of Operon's SRBench entry, at the largest size that it tries.
for_tables = {"max_length": 50, "population_size": 1000, "optimizer_iterations": 1, "epsilon": 1e-5}

ENTRANTS = {
    "eqsift": eqsift,
    "exact": partial(eqsift, fitness="exact"),
    "static": partial(eqsift, fitness="static"),
    "dynamic": partial(eqsift, fitness="dynamic"),
    "no_layers": partial(eqsift, layering=False),
    "few_operators": partial(eqsift, operators=COMMON),
    "all_operators": partial(eqsift, operators=COMMON + RARE),
    "operon": partial(operon, allowed_symbols=f"{ARITHMETIC},square", **for_laws),
    "operon_pow": partial(operon, allowed_symbols=f"{ARITHMETIC},square,pow,tanh", **for_laws),
    "operon_wide": partial(operon, allowed_symbols=f"{ARITHMETIC},pow", **for_tables),
    "rils_rols": rils_rols,
    "linear": linear,
}
# These take their time limit in whole seconds.
PEERS = {"operon", "operon_pow", "operon_wide", "rils_rols"}
NEEDS_SCALING = {"operon_wide"}
