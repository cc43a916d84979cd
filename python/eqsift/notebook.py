"""What a notebook shows: the front as a table of typeset formulas, and a search as it runs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING

from eqsift.export.mathml import to_mathml
from eqsift.export.typeset import legend

if TYPE_CHECKING:
    from eqsift.front import Front
    from eqsift.progress import Progress


def front_html(front: Front) -> str:
    """The front as a table, with the pick marked."""
    left, cells = 'style="text-align: left"', front._cells()
    rows = "".join(
        f"<tr><th>{'▶ ' * (index == front.pick)}{index}</th>"
        + "".join(f"<td>{column[index]}</td>" for column in cells.values())
        + f"<td {left}>{to_mathml(member.formula)}</td></tr>"
        for index, member in enumerate(front)
    )
    headings = "".join(f"<th>{heading}</th>" for heading in ("", *cells)) + f"<th {left}>formula</th>"
    return f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>"


def model_html(front: Front, target: str, cautions: list[str]) -> str:
    """The pick as an equation and what speaks against it, over the front."""
    formula = front[front.pick].formula
    equation = f'<p style="font-size: 1.4em">{to_mathml(formula, equals=target)}</p>'
    notes = "".join(f"<p>{escape(text)}</p>" for text in (legend(formula), *cautions))
    return f"{equation}{notes}{front_html(front)}"


@contextmanager
def display() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that redraws one output of the cell, which is emptied at the end."""
    handle = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(progress: Progress) -> None:
        status = f"{progress.seconds:.1f} s, {progress.candidates:,} candidates"
        html = f'<p><progress value="{progress.fraction:.3f}"></progress> {status}</p>'
        html += front_html(progress.front)
        handle.update({"text/html": html, "text/plain": status}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": ""}, raw=True)
