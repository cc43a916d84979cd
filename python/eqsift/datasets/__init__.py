"""Tables to try the search on."""

from eqsift.datasets.laws import LAWS, Law, make

__all__ = ["LAWS", "Law", "make"]
