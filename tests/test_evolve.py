import runpy
from pathlib import Path

import numpy as np
import pytest
from eqsift import evolve, layering
from eqsift.rules import RuleProblem

STRATEGIES = [
    *({"fitness": name} for name in ("coevolved", "exact", "static", "dynamic", "inherited")),
    {"layering": False},
    {"layering": "k+1", "settings": {"maturity_age": 32}},
    {"layering": "practical", "settings": {"maturity_age": 32, "population": 20}},
]


class Median:
    """Find the median of some numbers. It changes its arguments in place, and counts its evaluations."""

    n_samples = 200
    values = np.linspace(2, 4, n_samples)

    def __init__(self):
        self.evaluations = 0

    def random(self, rng):
        return [rng.uniform(-20, 20)]

    def mutate(self, guess, rng):
        guess[0] += rng.normal()
        return guess

    def cross(self, first, second, rng):
        first[0] = (first[0] + second[0]) / 2
        return first, second

    def distance(self, first, second):
        return abs(first[0] - second[0])

    def losses(self, guess, samples):
        self.evaluations += len(samples)
        return np.abs(self.values[samples] - guess[0])


def with_method(name, method):
    return type("Changed", (Median,), {name: method})()


@pytest.mark.parametrize("strategy", STRATEGIES, ids=str)
def test_each_strategy_reports_an_exact_loss_and_all_its_effort(strategy):
    problem = Median()
    result = evolve(problem, max_evaluations=60_000, random_state=0, **strategy)
    assert result.best[0] == pytest.approx(3, abs=0.4)
    assert result.loss == pytest.approx(np.abs(Median.values - result.best[0]).mean())
    assert result.n_evaluations == pytest.approx(problem.evaluations, rel=0.01)
    assert (result.stop_reason, result.history[-1][1]) == ("max_evaluations", result.loss)


def test_a_seed_repeats_and_each_limit_stops_the_search():
    first = evolve(Median(), target_loss=0.51)
    assert first.stop_reason == "exact"
    assert first == evolve(Median(), target_loss=0.51, random_state=first.seed)
    assert evolve(Median(), max_time=0.02).stop_reason == "max_time"


@pytest.mark.parametrize("method", ["random", "mutate", "cross", "distance", "losses"])
def test_an_exception_comes_back_as_itself(method):
    raised = ZeroDivisionError("mine")

    def fail(*_):
        raise raised

    with pytest.raises(ZeroDivisionError) as caught:
        evolve(with_method(method, fail), random_state=0)
    assert caught.value is raised
    assert caught.traceback[-1].name == "fail"


def test_ctrl_c_keeps_the_result_so_far():
    def losses(self, guess, samples):
        if self.evaluations > 20_000:
            raise KeyboardInterrupt
        return Median.losses(self, guess, samples)

    with pytest.raises(KeyboardInterrupt) as caught:
        evolve(with_method("losses", losses), random_state=0)
    assert caught.value.evolution.stop_reason == "interrupted"
    assert caught.value.evolution.loss < 1


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        (object(), {}, "lacks n_samples, random"),
        (with_method("n_samples", 0), {}, "n_samples must be"),
        (with_method("mutate", lambda *_: None), {}, "mutate must return a candidate"),
        (with_method("cross", lambda *_: 1.0), {}, "two children"),
        (with_method("losses", lambda *_: 1.0), {}, "one number for each"),
        (with_method("losses", lambda _, __, samples: -1.0 - samples), {}, "zero or more"),
        (with_method("losses", lambda _, __, s: s * np.nan), {"max_evaluations": 999}, "no candidate"),
        (Median(), {"fitness": "best"}, "fitness: unknown variant `best`"),
        (Median(), {"layering": "yes"}, "layering must be"),
        (Median(), {"layering": "k+1", "fitness": "static"}, "omit fitness"),
        (Median(), {"settings": {"populaton": 4}}, "did you mean 'population'"),
        (Median(), {"settings": {"layers": {"growth": 1}}}, "layers.growth must be"),
        (Median(), {"layering": "practical", "settings": {"elite": 2}}, "elite must be"),
        (Median(), {"max_evaluations": 0}, "above zero"),
    ],
)
def test_mistakes_are_named(problem, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        evolve(problem, random_state=0, **options)


def test_the_advisor_takes_a_users_problem_and_the_papers_estimate_needs_bounded_losses():
    advice = layering.advise(Median(), children=200, random_state=0)
    assert advice.maturity_age < 200
    assert str(advice).count("recommended") == 1
    with pytest.raises(ValueError, match="losses from 0 to 1"):
        layering.monte_carlo(Median(), 32, random_state=0)


def test_the_bound_of_one_layer_is_the_bound_without_layers():
    chances = layering.monte_carlo(RuleProblem.multiplexer(2), 64, random_state=0)
    candidates = layering.candidate_bound([0.1, 0.01])
    assert chances.bound(64, candidates, 3) == layering.unlayered_bound(64, candidates) == 7040
    assert layering.layered_bound(64, [(chances, 0.1), (chances, 0.01)]) == pytest.approx(7040)


def test_the_controller_example_needs_fewer_simulations_than_exact_fitness():
    example = runpy.run_path(Path(__file__).parents[1] / "examples" / "controller.py")
    problem = example["Controller"](n_samples=400)
    results = [
        evolve(problem, target_loss=0.02, random_state=0, **example["STRATEGIES"][name])
        for name in ("coevolved", "exact")
    ]
    assert results[0].n_evaluations < results[1].n_evaluations
