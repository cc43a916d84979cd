"""A system's report: one HTML page that needs no network."""

import os
from pathlib import Path
from typing import Any

from eqsift import _core
from eqsift.columns.names import where
from eqsift.dynamics.fitted import FittedDynamics
from eqsift.dynamics.panels import Panel, panels
from eqsift.dynamics.series import Run
from eqsift.export.mathml import to_mathml
from eqsift.report import page_template
from eqsift.report.charts import _packed
from eqsift.system.files import write_atomically

_MOST_RUNS = 6


def write_report(model: FittedDynamics, path: str | os.PathLike[str], runs: list[Run]) -> None:
    """Write the page, with charts of the first few runs."""
    system = model._system if model._is_as_fitted() else None
    drawn = [panels(model, run, index) for index, run in enumerate(runs[:_MOST_RUNS])]
    equations = zip(model.estimators_, model._verdicts(), model.misfits_, strict=True)
    page = page_template("system.html", Path(__file__).parent).render(
        names=", ".join(model.names_),
        equations=[_equation(*each) for each in equations],
        legend=where(model.aliases_),
        forms=system and system.forms,
        constants=system and system.constant_rows(),
        starts=system and system.start_rows(model.names_, 0),
        run_count=len(runs),
        notes=[note for _, note in drawn],
        data=[list(map(_chart, charts)) for charts, _ in drawn],
        version=_core.__version__,
    )
    write_atomically(path, page.encode())


def _equation(search: Any, verdict: str, misfits: list[float]) -> dict[str, Any]:
    return {
        "target": search.target_name_,
        "typeset": to_mathml(search.formula_, equals=search.target_name_),
        "text": str(search.formula_),
        "verdict": verdict,
        "pick": search.front_.pick,
        "members": [
            (member.complexity, f"{misfit:.3g}", to_mathml(member.formula))
            for member, misfit in zip(search.front_, misfits, strict=True)
        ],
    }


def _chart(panel: Panel) -> dict[str, Any]:
    packed = {name: list(map(_packed, getattr(panel, name) or ())) for name in ("dots", "line", "band")}
    return {"across": panel.across, "up": panel.up, **packed}
