"""What the commands that read or write a saved model share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from eqsift.estimators.model import FormulaModel

member_option = click.option(
    "--member", type=int, metavar="N", help="Use formula number N of the front instead of the pick."
)


def parts_of(model: Any, member: int | None, target: str | None = None) -> "list[FormulaModel]":
    """The model behind each formula, or behind the one for `target`, with `member` as its pick if given."""
    from eqsift.columns.names import match_name

    parts: list[FormulaModel] = model._parts
    if target is not None:
        names = [part.target_name_ for part in parts]
        parts = [parts[names.index(match_name(target, names))]]
    if member is not None and len(parts) > 1:
        raise ValueError("--member needs one front, and this model has one for each target or class")
    return parts if member is None else [parts[0].choose(member)]


def check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    """Refuse, before any work is done, to write where that cannot succeed or would destroy another file."""
    taken = [Path(path).resolve() for path in inputs if path]
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken or (
            path.exists() and any(other.exists() and path.samefile(other) for other in taken)
        ):
            raise ValueError(f"{output} is named twice, and writing it would destroy the other use")
        if (path.exists() and not path.is_file()) or not (
            path.parent.is_dir() and os.access(path.parent, os.W_OK)
        ):
            raise ValueError(
                f"cannot write {output}: it is not a file, or its folder is missing or read-only"
            )
        taken.append(path)
