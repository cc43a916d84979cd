"""Differential equations from time series."""

from eqsift.dynamics.estimator import Dynamics

__all__ = ["Dynamics"]
