import numpy as np
import pytest
from eqsift import SymbolicRegressor, datasets

X, y = datasets.make("p3", 100, random_state=0)
NOISY = datasets.make("p3", 100, noise=0.1, random_state=0)[1]
FITNESS = ["coevolved", "exact", "static", "dynamic", "inherited"]


def preset(**options):
    return SymbolicRegressor(**{"preset": "schmidt-lipson", "random_state": 0, **options})


@pytest.mark.parametrize("layering", [False, True])
@pytest.mark.parametrize("fitness", FITNESS)
def test_each_fitness_converges(fitness, layering):
    X, y = datasets.make("p2", 100, random_state=0)
    model = preset(fitness=fitness, layering=layering).fit(X, y)
    assert model.stop_reason_ == "exact"
    assert np.abs(model.predict(X) - y).mean() < 1e-5


def test_it_returns_the_tree_as_evolved():
    model = preset(max_evaluations=300_000).fit(X, NOISY)
    nodes = model.formula_.nodes()
    operators = {node.op for node in nodes} - {"input", "constant", "parameter"}
    assert operators <= {*"+-*/", "exp", "log", "abs", "sin", "cos"}
    assert len({node.value for node in nodes if node.op == "parameter"}) <= 1
    assert len(model.front_) == 1
    assert model.front_[0].loss == pytest.approx(np.mean((model.predict(X) - NOISY) ** 2))
    assert 300_000 <= model.n_evaluations_ < 310_000


def test_threads_and_warm_starts_do_not_change_the_search():
    whole = preset(max_evaluations=400_000, n_jobs=1).fit(X, NOISY)
    assert preset(max_evaluations=400_000, n_jobs=2).fit(X, NOISY).formula_ == whole.formula_
    halves = preset(max_evaluations=200_000, warm_start=True).fit(X, NOISY)
    earlier = np.abs(halves.predict(X) - NOISY).mean()
    assert halves.fit(X, NOISY).n_evaluations_ >= 400_000
    assert np.abs(halves.predict(X) - NOISY).mean() <= earlier


def test_its_numbers_can_be_changed():
    settings = {"max_nodes": 3, "constants": 0, "predictors": {"trainers": 3}}
    model = preset(preset_settings=settings, operators=["+"], max_evaluations=50_000).fit(X, 2 * X[:, 0])
    assert str(model.formula_) == "x0 + x0"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "lipson"}, "schmidt-lipson"),
        ({"preset": None, "preset_settings": {"population": 4}}, "needs a preset"),
        ({"preset_settings": {"population": 1}}, "population must be"),
        ({"preset_settings": {"max_node": 9}}, "did you mean 'max_nodes'"),
        ({"max_complexity": 9}, "max_complexity cannot be used with the preset"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        preset(**options).fit(X, y)


def test_it_refuses_what_it_would_get_wrong():
    with pytest.raises(ValueError, match="sample_weight cannot"):
        preset().fit(X, y, sample_weight=np.arange(100))
    with pytest.raises(ValueError, match="float32"):
        preset().fit(X * 1e60, y)


def test_random_targets_repeat_and_are_finite():
    target = datasets.random_target(15, random_state=3)
    assert target == datasets.random_target(15, random_state=3) != datasets.random_target(15, random_state=4)
    assert sum(node.op != "abs" for node in target.formula.nodes()) == target.complexity == 15
    assert np.isfinite(target.formula(np.linspace(-2, 2, 100)[:, None])).all()
    assert datasets.random_target(random_state=0).complexity >= 1
