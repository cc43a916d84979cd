"""What a notebook shows: a model as typeset formulas, and a search as it runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

from eqsift.export.mathml import to_mathml
from eqsift.export.typeset import legend
from eqsift.results.front import Front
from eqsift.results.progress import Progress


def model_html(front: Front, target: str, notes: list[str]) -> str:
    """The pick as an equation with some notes, over the front."""
    formula = front[front.pick].formula
    equation = f'<p style="font-size: 1.4em">{to_mathml(formula, equals=target)}</p>'
    paragraphs = "".join(f"<p>{escape(text)}</p>" for text in (legend(formula), *notes))
    return f"{equation}{paragraphs}{front._repr_html_()}"


@contextmanager
def display() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that redraws one output of the cell, which is emptied at the end."""
    handle = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(progress: Progress) -> None:
        status = f"{progress.seconds:.1f} s, {progress.candidates:,} candidates"
        html = f'<p><progress value="{progress.fraction:.3f}"></progress> {status}</p>'
        html += progress.front._repr_html_()
        handle.update({"text/html": html, "text/plain": status}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": ""}, raw=True)
