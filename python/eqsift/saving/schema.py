"""The keys of a model file, with their types.

They are listed here, and not taken from the classes, so that a class can change and old files still open.
A key that is added within a version must be optional: give its type as `Default(type, value)`.
"""

from typing import Any

from eqsift.saving.fields import Default

FORMAT = "eqsift model"
VERSION = 1
MAX_BYTES = 64 << 20

OPTIONS_OF_ONE_RUN = {"n_jobs", "progress", "callback", "warm_start", "checkpoint", "client"}
"""These belong to one run on one machine, and a file must not choose where a later fit writes or connects."""
SEARCH = {
    "stop_reason": ("stop_reason_", str),
    "evaluations": ("n_evaluations_", int),
    "candidates": ("n_candidates_", int),
    "seconds": ("fit_time_", float),
    "seed": ("seed_", int),
}
"""Each key of `search`, with its attribute and type."""
FIGURES = {"complexity": int, "loss": float, "rmse": float, "r2": float}
"""What stands beside each formula of `front` and of `history`."""
MOMENT = {"seconds": float, "evaluations": int}
"""When an entry of `history` came."""
SUMMARY: dict[str, Any] = {
    "form": str,
    "expanded": str,
    "constants": dict[str, float],
    "standard_errors": dict[str, float],
    "units": dict[str, str],
    "covariance": list[list[float]],
    "noise": list[float],
    "is_noise_known": bool,
    "outliers": list[int],
    "outlier_share": float,
    "noise_growth": float,
    "degrees_of_freedom": int,
    "chi2": float | None,
    "validation_loss": float | None,
    "huber_threshold": float | None,
    "noise_kind": Default(str, ""),
    "correlation": Default(float, 0.0),
    "effective_freedom": Default(float, None),
    "snapped": Default(list[list[float]], []),
    "relaxed": Default(dict, None),
    "cost": Default(float, None),
    "score": Default(float, None),
    "on_bounds": Default(list[str], []),
    "second_solution": Default(dict[str, float], {}),
    "remaining_gain": Default(float, 0.0),
    "varying": Default(dict[str, str], {}),
    "levels": Default(dict[str, list[str]], {}),
    "covariance_root": Default(list[list[float]], []),
    "blocks": Default(str, None),
}
"""The `account` of a formula of `front`."""
RELAXED: dict[str, Any] = {"expanded": str, "constants": dict[str, float], "covariance": list[float]}
"""The `relaxed` of an account."""
ALTERNATIVE = {"formula": str, "weight": float, "complexity": int, "rmse": float, "r2": float}
"""Of `alternatives`, beside `digits` and `account`."""
CONDITION = {"column": int, "threshold": float, "above": bool}
"""Of a rule."""
