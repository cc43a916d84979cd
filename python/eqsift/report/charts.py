"""The numbers that the page's script draws."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.results.front import Front, Member
from eqsift.results.sample import MOST_ROWS, Sample, is_curve, residual_axis_limit, spans_decades

_BUDGET_BYTES = 700_000


def thinned(sample: Sample, member_count: int) -> Sample:
    """Fewer rows, if many inputs and formulas would make the page large."""
    count = min(MOST_ROWS, max(50, _BUDGET_BYTES // (8 * len(sample.inputs) + 8 + 4 * member_count)))
    aside = sample.outliers and sample.outliers.thinned(count // 5)
    kept = sample.thinned(count - (len(aside.y) if aside else 0))
    return replace(kept, outliers=aside)


def chart_data(front: Front, target: str, sample: Sample | None) -> dict[str, Any]:
    """The front and, given rows, each formula's residuals on them."""
    heading, errors = front._ranking()
    members = [
        {
            "complexity": member.complexity,
            "error": _finite(error),
            "text": member.formula.rounded(),
        }
        for member, error in zip(front, errors, strict=True)
    ]
    data = {"target": target, "pick": front.pick, "errorName": heading, "members": members}
    if sample is None:
        return data
    curved = {member.formula.variables[0] for member in front if is_curve(member.formula)}
    inputs = [
        {"name": name, "values": _packed(values), "log": spans_decades(values)}
        | ({"grid": _packed(sample.grid(name))} if name in curved else {})
        for name, values in sample.inputs.items()
    ]
    members = [entry | _against(member, sample) for entry, member in zip(members, front, strict=True)]
    if aside := sample.outliers:
        data["aside"] = {
            "y": _packed(aside.y),
            "inputs": [_packed(values) for values in aside.inputs.values()],
            "predicted": [_packed(aside.predicted(member.formula)) for member in front],
        }
    return data | {
        "members": members,
        "inputs": inputs,
        "y": _packed(sample.y),
        "logY": spans_decades(sample.y),
    }


def _against(member: Member, sample: Sample) -> dict[str, Any]:
    formula = member.formula
    residuals = sample.residuals(formula)
    # Scaled, they fit in four bytes whatever the data's size.
    scale = float(np.max(np.abs(residuals), where=np.isfinite(residuals), initial=0)) or 1.0
    entry: dict[str, Any] = {"residuals": _packed(residuals / scale, "<f4"), "scale": scale}
    # Four bytes may round a residual up, past a reach that it sets itself.
    entry["reach"] = 1.001 * residual_axis_limit(residuals)
    if is_curve(formula):
        name = formula.variables[0]
        entry |= {
            "input": list(sample.inputs).index(name),
            "curve": _packed(formula({name: sample.grid(name)})),
        }
    return entry


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _packed(values: Floats, kind: str = "<f8") -> str:
    return b64encode(values.astype(kind).tobytes()).decode()
