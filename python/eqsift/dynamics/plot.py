"""A Matplotlib figure of a system against one run."""

from typing import Any

from eqsift.dynamics.fitted import FittedDynamics
from eqsift.dynamics.panels import panels
from eqsift.dynamics.series import Run
from eqsift.plots import _DATA, _FORMULA
from eqsift.system.extras import require

_COLUMNS = 3


def plot(model: FittedDynamics, runs: list[Run], index: int) -> Any:
    """A new figure, with a chart for each state and input, and then the phase portrait."""
    if not runs:
        raise ValueError("a loaded or unpickled model holds no data, so pass t and X")
    if not 0 <= index < len(runs):
        raise ValueError(f"there is no run {index}: there are {len(runs)}, numbered from 0")
    charts, note = panels(model, runs[index], index)
    columns = min(len(charts), _COLUMNS)
    rows = -(-len(charts) // columns)
    size = (max(4.2 * columns, 8), 3.2 * rows + 0.4)
    figure = require("matplotlib.pyplot", "plots").figure(figsize=size, layout="constrained")
    for place, chart in enumerate(charts, 1):
        ax = figure.add_subplot(rows, columns, place)
        ax.scatter(*chart.dots, s=8 if len(chart.dots[0]) > 200 else 20, color=_DATA, alpha=0.6, linewidths=0)
        ax.plot(*chart.line, color=_FORMULA, linewidth=1.2)
        if chart.band:
            ax.set_ylim(ax.get_ylim())  # the band of a chaotic path must not flatten the data
            ax.fill_between(chart.line[0], *chart.band, color=_FORMULA, alpha=0.25, linewidth=0)
        # Dollar signs in a name are not mathematics.
        ax.set_xlabel(chart.across, parse_math=False)
        ax.set_ylabel(chart.up, parse_math=False)
        ax.grid(alpha=0.25)
    figure.supxlabel(note, fontsize="small", parse_math=False, wrap=True)
    return figure
