"""The papers' strategies on any problem that is scored on samples."""

from eqsift.evolution.problem import Problem
from eqsift.evolution.search import Evolution, evolve

__all__ = ["Evolution", "Problem", "evolve"]
