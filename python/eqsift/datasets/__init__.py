"""Tables to try the search on."""

from eqsift.datasets.laws import LAWS, Law, make
from eqsift.datasets.papers import RandomTarget, multiplexer, random_target

__all__ = ["LAWS", "Law", "RandomTarget", "make", "multiplexer", "random_target"]
